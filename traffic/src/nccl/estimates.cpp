// NCCL's own estimates of a call's time, with the figures of NCCL 2.30 in microseconds and GB/s.
// They decide only which algorithm and protocol are chosen, and not the simulated time.

#include "estimates.hpp"

#include <algorithm>

#include <weft/traffic/detail/phases.hpp>

namespace weft::nccl {
namespace {

struct Latencies {
  double base;
  double nvlink_hop;
  double network_hop;
};

constexpr ByProtocol<Latencies> kRingLatencies{{{{6.6, 0.6, 2.7}, {14, 1.9, 4}, {8.4, 3.4, 14}}}};
constexpr ByProtocol<Latencies> kTreeLatencies{{{{6.8, 0.6, 5}, {14, 1.25, 8.5}, {8.4, 4, 14}}}};

/// A figure for one server, for two servers, and for more.
using ByScale = std::array<double, 3>;

/// Limits on the bus bandwidth of one path through the servers. Two channels run each path.
struct PathCaps {
  double ring_ll128;
  ByScale tree_ll128;
  ByScale tree;
  ByScale nvls_tree;
  ByScale ll_in_all;  ///< this limit is for all the paths together
};

constexpr std::array<PathCaps, 3> kCapsByGeneration{{
    {20, {20, 20, 20}, {24, 23.6, 17.8}, {24, 23.6, 17.8}, {87.7, 39, 20.4}},
    {36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}, {141, 39, 20.4}},
    {40, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 80}, {282, 39, 20.4}},
}};

/// The tenths of its bandwidth that a tree is expected to reach, for each size that is a power of
/// two from 64 B up.
constexpr ByProtocol<std::array<std::uint8_t, 23>> kTreeTenths{{{
    {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
    {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
    {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
}}};

constexpr double kAdapterShare = 0.96;  ///< 48 GB/s of 400 Gb/s
constexpr double kMaxPaths = 16;

double in_gbytes_per_s(BitsPerSecond rate) { return ratio(rate, kGbps) / 8; }

class Estimator {
 public:
  Estimator(const Cluster& cluster, const Terms& terms, Protocol protocol, Collective collective,
            Bytes bytes)
      : cluster_(cluster),
        generation_(terms.generation),
        caps_(kCapsByGeneration[static_cast<std::size_t>(terms.generation)]),
        protocol_(protocol),
        collective_(collective),
        bytes_(bytes),
        ranks_(static_cast<double>(cluster.ranks())),
        servers_(static_cast<double>(cluster.servers())),
        width_(ranks_ / servers_),
        levels_(log2_of(cluster.servers())),
        scale_(std::min<Rank>(cluster.servers(), 3) - 1),
        paths_(scale_ == 0 ? ratio(terms.domain_channels, 2)
                           : std::min(kMaxPaths, static_cast<double>(cluster.rails()))),
        adapter_(kAdapterShare * in_gbytes_per_s(cluster.adapter_rate)),
        bus_(in_gbytes_per_s(cluster.hardware.nvlink_rate)) {
    // In each lap of a ring, one hop per server goes through an adapter.
    if (scale_ > 0)
      bus_ = width_ == 1 ? adapter_ : std::min(bus_ * width_ / (width_ - 1), paths_ * adapter_);
  }

  double ring() const {
    const Latencies& own = kRingLatencies.of(protocol_);
    const double bus = protocol_ == Protocol::kLl ? std::min(caps_.ll_in_all[scale_], bus_ / 2)
                       : protocol_ == Protocol::kLl128
                           ? std::min(0.92 * bus_, paths_ * caps_.ring_ll128)
                           : bus_;
    // In one server all channels take the same path, and NCCL counts a single hop.
    if (collective_ == Collective::kBroadcast)
      return own.base + (scale_ == 0 ? own.nvlink_hop : ranks_ * own.network_hop) + time_at(bus);
    const double laps = is_all_reduce(collective_) ? 2 : 1;
    const double post = scale_ == 0 ? 0 : protocol_ == Protocol::kSimple ? 3 : 1;
    const double network_hop = (width_ == 1 ? kTreeLatencies.of(protocol_) : own).network_hop;
    const double latency = own.base + laps * ((ranks_ - servers_) * std::max(own.nvlink_hop, post) +
                                              (servers_ - 1) * network_hop);
    const bool has_plateau = protocol_ == Protocol::kSimple && scale_ > 0 && laps == 2 &&
                             static_cast<double>(bytes_) >= 128 * paths_ * ranks_;
    return latency * (has_plateau ? 1.4 : 1) + time_at(bus / laps * ranks_ / (ranks_ - 1));
  }

  double tree() const {
    const Latencies& own = kTreeLatencies.of(protocol_);
    double bus = std::min(0.92 * bus_, paths_ * caps_.tree[scale_]);
    if (protocol_ == Protocol::kLl) bus = std::min(bus / 3.8, caps_.ll_in_all[scale_]);
    if (protocol_ == Protocol::kLl128)
      bus =
          std::min(bus * (scale_ == 0 ? 7.0 / 9 : 120.0 / 128), paths_ * caps_.tree_ll128[scale_]);
    return own.base + 2 * ((width_ - 1) * own.nvlink_hop + levels_ * own.network_hop) +
           time_at(bus / 2 * tree_share());
  }

  double collnet_chain() const { return 2 * (width_ - 1) * 2.8 + 30 + time_at(collnet_bus() / 2); }

  double collnet_direct() const {
    const double gpus_per_adapter = width_ / static_cast<double>(cluster_.rails());
    const double share =
        (generation_ == Generation::kAmpere ? 1 : 0.85) / ((gpus_per_adapter + 1) / 2);
    return 2 * (std::min(1.0, width_ - 1) * 3.7 + (width_ - 1) * 0.4) + 31 +
           time_at(collnet_bus() * share / 2);
  }

  double nvls() const {
    if (scale_ == 0) return 25 + time_at(switch_rate());
    return 25 + 18 + time_at(std::min(switch_rate(), rails() * adapter_ / 2));
  }

  /// On Blackwell, the estimate gets a tree's correction for size, unless the GPUs are in a rack
  /// with Grace CPUs.
  double nvls_tree() const {
    const double rail = std::min(adapter_ * (scale_ == 1 ? 2 : 1), caps_.nvls_tree[scale_]);
    const bool is_corrected = generation_ == Generation::kBlackwell && cluster_.hardware.gpus <= 8;
    return 25 + 2 * levels_ * 20.9 +
           time_at(std::min(switch_rate(), rails() * rail * ranks_ / (2 * (ranks_ - 1))) *
                   (is_corrected ? tree_share() : 1));
  }

 private:
  double time_at(double gbytes_per_s) const {
    return static_cast<double>(bytes_) / 1000 / gbytes_per_s;
  }
  double rails() const { return static_cast<double>(cluster_.rails()); }
  /// Under CollNet each adapter sends its share of the buffer once. In a ring it sends that share
  /// twice.
  double collnet_bus() const {
    return std::min(in_gbytes_per_s(cluster_.hardware.nvlink_rate), 2 * paths_ * adapter_);
  }
  double switch_rate() const {
    return in_gbytes_per_s(cluster_.hardware.reduction_rate.value()) / (1 + 1 / width_);
  }

  double tree_share() const {
    const std::size_t power = log2_of(std::max<std::int64_t>(1, bytes_ / Bytes{64}));
    const auto& tenths = kTreeTenths.of(protocol_);
    return power < tenths.size() ? tenths[power] / 10.0 : 1;
  }

  const Cluster& cluster_;
  Generation generation_;
  const PathCaps& caps_;
  Protocol protocol_;
  Collective collective_;
  Bytes bytes_;
  double ranks_;
  double servers_;
  double width_;
  double levels_;
  std::size_t scale_;
  double paths_;
  double adapter_;
  double bus_;  ///< the bus bandwidth that the links allow a ring
};

}  // namespace

double estimate_us(const Cluster& cluster, const Terms& terms, Algorithm algorithm,
                   Protocol protocol, Collective collective, Bytes bytes) {
  const Estimator estimator(cluster, terms, protocol, collective, bytes);
  switch (algorithm) {
    case Algorithm::kTree:
      return estimator.tree();
    case Algorithm::kCollnetDirect:
      return estimator.collnet_direct();
    case Algorithm::kCollnetChain:
      return estimator.collnet_chain();
    case Algorithm::kNvls:
      return estimator.nvls();
    case Algorithm::kNvlsTree:
      return estimator.nvls_tree();
    default:
      return estimator.ring();
  }
}

}  // namespace weft::nccl
