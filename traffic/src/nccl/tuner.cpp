#include "tuner.hpp"

#include <algorithm>

#include <weft/traffic/detail/phases.hpp>

#include "estimates.hpp"

namespace weft::nccl {
namespace {

constexpr Rank kWidestDirect = 8;
constexpr Rank kNarrowestNvls = 3;

bool is_possible(Algorithm algorithm, Collective collective, const Cluster& cluster,
                 const Allowed& allowed) {
  if (algorithm == Algorithm::kRing) return true;
  if (!is_all_reduce(collective) || (needs_trees(algorithm, cluster) && !allowed.has_collnet))
    return false;
  const bool spans_servers = cluster.servers() > 1;
  const Rank widest = cluster.layout().widest;
  const bool has_nvls = cluster.hardware.reduction_rate && widest >= kNarrowestNvls &&
                        widest * cluster.servers() == cluster.ranks();
  switch (algorithm) {
    case Algorithm::kCollnetDirect:
      return spans_servers && widest <= kWidestDirect;
    case Algorithm::kCollnetChain:
      return spans_servers;
    case Algorithm::kNvls:
      return has_nvls;
    case Algorithm::kNvlsTree:
      return has_nvls && spans_servers;
    default:
      return true;
  }
}

/// The number of channels. Two channels run each path, and a path has at most 400 Gb/s of an
/// adapter. CollNet adds half as many channels again. From Hopper on, fewer than 16 channels are
/// doubled if the adapters have at least 400 Gb/s.
std::int64_t channels_for(const Cluster& cluster, const Terms& terms, const Allowed& allowed) {
  if (cluster.servers() == 1) return terms.domain_channels;
  constexpr BitsPerSecond kPathRate = 400 * kGbps;
  std::int64_t channels = 2 * cluster.rails() * divide_up(cluster.adapter_rate, kPathRate);
  if (allowed.has_collnet && cluster.layout().widest > 1) channels += channels / 2;
  if (channels < 16 && cluster.adapter_rate >= kPathRate && terms.generation != Generation::kAmpere)
    channels *= 2;
  return std::min(channels, terms.domain_channels);
}

/// The minimum part of a call that a channel gets. A smaller call uses fewer channels.
Bytes min_share(const Method& method, const Cluster& cluster) {
  if (is_nvls(method.algorithm)) return 16;
  if (method.protocol == Protocol::kLl)
    return kibibytes(4 * (method.algorithm == Algorithm::kRing ? cluster.ranks() : 1));
  if (method.protocol == Protocol::kLl128) return kibibytes(5);
  return kibibytes(32 * (method.algorithm == Algorithm::kCollnetDirect ? cluster.rails() : 1));
}

/// The size of a chunk. It starts as one slot. The deeper algorithms halve it until the call has
/// enough chunks to fill its pipeline.
Bytes chunk_for(const Method& method, Collective collective, Bytes bytes, const Cluster& cluster,
                const Terms& terms) {
  Bytes chunk_bytes = method.protocol == Protocol::kLl      ? kibibytes(32)
                      : method.protocol == Protocol::kLl128 ? kibibytes(600) / 128 * 120
                                                            : terms.buffer_bytes / kSlots;
  const auto cut = [&](double wanted_chunks, std::int64_t min_kibibytes) {
    while (ratio(bytes, chunk_bytes) < wanted_chunks * static_cast<double>(method.channels) &&
           chunk_bytes > kibibytes(min_kibibytes))
      chunk_bytes = chunk_bytes / 2;
  };
  const auto rails = static_cast<double>(cluster.rails());
  const double width = ratio(cluster.ranks(), cluster.servers());
  if (is_nvls(method.algorithm)) chunk_bytes = std::min(chunk_bytes, kibibytes(128));
  switch (method.algorithm) {
    case Algorithm::kRing:
      return chunk_bytes *
             (method.protocol == Protocol::kSimple && collective != Collective::kBroadcast ? 4 : 1);
    case Algorithm::kCollnetDirect:
      cut(128 * rails, 128);
      cut(16 * rails, 32);
      break;
    case Algorithm::kCollnetChain:
      chunk_bytes = std::min(chunk_bytes, kibibytes(256));
      cut(64 * width, 128);
      cut(8 * width, 64);
      cut(width, 32);
      break;
    case Algorithm::kNvls:
      cut(64 * rails, 64);
      cut(8 * rails, 32);
      cut(2 * rails, 16);
      break;
    case Algorithm::kNvlsTree:
      cut(4 * rails, 64);
      cut(rails, 32);
      break;
    default:
      if (method.protocol != Protocol::kLl128) break;
      const double steps = 1 + log2_of(cluster.servers()) + width / 10;
      cut(64 * steps / width, 128);
      cut(16 * steps / width, 32);
  }
  return chunk_bytes;
}

}  // namespace

bool needs_trees(Algorithm algorithm, const Cluster& cluster) {
  return is_collnet(algorithm) || (algorithm == Algorithm::kNvls && cluster.servers() > 1);
}

std::optional<Method> choose_method(const Cluster& cluster, const Terms& terms,
                                    const Allowed& allowed, Collective collective, Bytes bytes) {
  const std::int64_t channels = allowed.channels.value_or(channels_for(cluster, terms, allowed));
  if (collective == Collective::kAllToAll || collective == Collective::kSend)
    return Method{Algorithm::kPairwise, Protocol::kSimple, channels};

  std::optional<Method> best;
  double best_us = 0;
  for (const Algorithm algorithm : allowed.algorithms) {
    if (!is_possible(algorithm, collective, cluster, allowed)) continue;
    for (const Protocol protocol : {Protocol::kLl, Protocol::kLl128, Protocol::kSimple}) {
      if (protocol != allowed.protocol.value_or(protocol) ||
          (has_flags(protocol) && (is_collnet(algorithm) || is_nvls(algorithm))))
        continue;
      const double time_us = estimate_us(cluster, terms, algorithm, protocol, collective, bytes);
      if (best && time_us >= best_us) continue;
      best = Method{algorithm, protocol, channels};
      best_us = time_us;
    }
  }
  if (!best) return std::nullopt;
  if (is_nvls(best->algorithm)) best->channels = allowed.channels.value_or(terms.nvls_channels);
  best->channels = std::clamp<std::int64_t>(bytes / min_share(*best, cluster), 1, best->channels);
  best->chunk_bytes = chunk_for(*best, collective, bytes, cluster, terms);
  return best;
}

}  // namespace weft::nccl
