#include "pairs.hpp"

#include <algorithm>
#include <cmath>

#include <weft/traffic/detail/phases.hpp>

namespace weft::nccl {
namespace {

constexpr Bytes kMinPart = kibibytes(64);
constexpr Bytes kLargestLlPart = kibibytes(16);
constexpr Bytes kNvlinkChunk = kibibytes(512);
constexpr Bytes kNetworkChunk = kibibytes(128);
/// A peer in another server gets two channels for each multiple of this in the adapter's rate.
constexpr BitsPerSecond kRateOfTwoParts = 200 * kGbps;
/// Between servers, the parts on one channel share this many slots.
constexpr std::int64_t kSharedSlots = 16;
/// Permanent connections between all pairs need memory in proportion to the square of the ranks. So
/// a larger communicator closes its connections after each call.
constexpr Rank kMaxRanksWithLastingPairs = 64;

}  // namespace

Bytes Pairs::Transfer::bytes_of(std::int64_t part) const {
  return Span{0, count_of(bytes)}.block(part, parts).count;
}

Pairs::Pairs(const Cluster& cluster, CollectiveCall call, std::int64_t channels,
             Bytes element_bytes)
    : cluster_(cluster),
      call_(std::move(call)),
      channels_(channels),
      element_bytes_(element_bytes),
      parts_per_channel_(std::clamp<std::int64_t>(
          (cluster.ranks() - 1) * transfer(0, cluster.ranks() - 1).parts / channels, 1, kBatch)) {}

std::optional<Rank> Pairs::peer_of(Rank rank, std::int64_t round, bool is_sender) const {
  if (round == 0) return std::nullopt;
  const auto moved = [&](Rank place, Rank steps, Rank places) {
    return (place + (is_sender ? steps : places - steps)) % places;
  };
  const auto [server, gpu] = cluster_.layout().places[rank];
  const Rank widest = cluster_.layout().widest;
  const std::vector<Rank>& ranks =
      cluster_.ranks_in(moved(server, round / widest, cluster_.servers()));
  const std::size_t place = moved(gpu, round % widest, widest);
  return place < ranks.size() ? std::optional(ranks[place]) : std::nullopt;
}

/// With fewer peers, each peer may have more channels, so that every channel has two parts to work
/// on.
Pairs::Transfer Pairs::transfer(Rank sender, Rank receiver) const {
  Transfer transfer{bytes_between(sender, receiver)};
  if (transfer.bytes == 0) return transfer;
  const bool is_local = cluster_.are_in_one_server(sender, receiver);
  const std::int64_t fair =
      std::max<std::int64_t>(is_local ? 1 : 2, 2 * channels_ / (cluster_.ranks() - 1));
  const std::int64_t max_parts =
      is_local ? kMaxParts : 2 * divide_up(cluster_.adapter_rate, kRateOfTwoParts);
  transfer.parts =
      std::min({divide_up(transfer.bytes, kMinPart), fair, max_parts, channels_, kMaxParts});
  if (transfer.bytes <= kLargestLlPart * transfer.parts) transfer.protocol = Protocol::kLl;
  transfer.chunk_bytes = is_local                                  ? kNvlinkChunk
                         : transfer.bytes < kNetworkChunk          ? kNetworkChunk / 4
                         : transfer.bytes < kNetworkChunk * kSlots ? kNetworkChunk / 2
                                                                   : kNetworkChunk;
  return transfer;
}

/// Under PXN, one adapter has a separate connection to the receiver for each GPU of the adapter's
/// server.
Route Pairs::route_of(Rank sender, Rank receiver, std::int64_t part) const {
  return {cluster_.outlet_for(sender, receiver), receiver,
          static_cast<std::uint32_t>(cluster_.layout().places[sender].gpu * kMaxParts + part),
          cluster_.ranks() > kMaxRanksWithLastingPairs};
}

std::int64_t Pairs::slots(bool is_local) const {
  return is_local ? kSlots : std::min(kSlots, kSharedSlots / parts_per_channel_);
}

Bytes Pairs::bytes_between(Rank sender, Rank receiver) const {
  const std::int64_t elements = call_.elements(element_bytes_, cluster_.ranks());
  if (call_.collective == Collective::kSend)
    return sender == 0 ? elements * element_bytes_ : Bytes{0};
  if (!call_.block_shares) return elements / cluster_.ranks() * element_bytes_;
  return std::llround(static_cast<double>(elements) * call_.share_between(sender, receiver)) *
         element_bytes_;
}

}  // namespace weft::nccl
