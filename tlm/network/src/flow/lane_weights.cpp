#include "lane_weights.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

constexpr double kStrictRatio = 1e6;
constexpr int kUnlimitedHighTable = 255;
constexpr Bytes kHighLimitUnitBytes = 4096;
constexpr Bytes kWeightBlockBytes = 64;

/// Each lane's share of an arbitration table. An entry's turn lasts for a whole number of packets,
/// rounded up.
FairShares::LaneWeights shares_in(const std::vector<LaneWeight>& table, Bytes frame_bytes) {
  FairShares::LaneWeights packets{};
  for (const auto& [lane, blocks] : table)
    packets[lane] += static_cast<double>(divide_up(blocks * kWeightBlockBytes, frame_bytes));
  const double all = std::accumulate(packets.begin(), packets.end(), 0.0);
  for (double& share : packets) share /= std::max(all, 1.0);
  return packets;
}

FairShares::LaneWeights infiniband_weights(const QosConfig& qos, Bytes frame_bytes) {
  const double high_for_each_low =
      qos.high_limit == kUnlimitedHighTable
          ? kStrictRatio
          : std::max(1.0, std::ceil(ratio(qos.high_limit * kHighLimitUnitBytes, frame_bytes)));
  const FairShares::LaneWeights high = shares_in(qos.high_table, frame_bytes);
  FairShares::LaneWeights weights = shares_in(qos.low_table, frame_bytes);
  for (std::size_t lane = 0; lane < weights.size(); ++lane)
    weights[lane] += high[lane] * high_for_each_low;
  return weights;
}

}  // namespace

FairShares::LaneWeights lane_weights_of(const QosConfig& qos, const Framing& framing) {
  if (framing.is_infiniband()) return infiniband_weights(qos, framing.largest_frame_bytes());
  FairShares::LaneWeights weights{};
  for (Lane lane = 0; lane < kEthernetPriorities; ++lane) {
    weights[lane] = static_cast<double>(qos.quantum_bytes[lane]);
    for (Lane other = 0; other < kEthernetPriorities; ++other)
      weights[lane] *= qos.level(other) < qos.level(lane) ? kStrictRatio : 1;
  }
  return weights;
}

}  // namespace weft
