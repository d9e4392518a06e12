#include "host_costs.hpp"

#include <algorithm>

namespace weft {
namespace {

/// PCIe tags are freed in bursts, so a good mean needs many of their round trips.
constexpr std::int64_t kRoundTrips = 16;
constexpr std::int64_t kMinTimedPackets = 64;

/// The mean time from the end of one packet to the end of the next, once the first packets have
/// filled the pipeline.
template <class Move>
double steady_interval_ps(std::int64_t packets, Move move) {
  Picoseconds first_ps = 0;
  Picoseconds last_ps = 0;
  for (std::int64_t packet = 0; packet < packets; ++packet) first_ps = move();
  for (std::int64_t packet = 0; packet < packets; ++packet) last_ps = move();
  return ratio(last_ps - first_ps, packets);
}

}  // namespace

HostCosts::HostCosts(const DmaConfig& dma, Bytes packet_bytes) {
  const std::int64_t requests = divide_up(packet_bytes, dma.pcie.max_read_request_bytes);
  const std::int64_t packets =
      std::max(kMinTimedPackets, kRoundTrips * dma.pcie.tags.value_or(0) / requests);
  const auto bytes = static_cast<double>(packet_bytes);
  const double copy_ps = dma.staging_rate ? ratio(8 * kSecond, *dma.staging_rate) : 0;

  PcieLink reads(dma.pcie);
  PcieLink writes(dma.pcie);
  const auto read = [&] { return reads.read(packet_bytes, dma.payload_path, 0); };
  const auto write = [&] { return writes.write(packet_bytes, dma.payload_path, 0); };
  fetch_ps = std::max(copy_ps, steady_interval_ps(packets, read) / bytes);
  store_ps = std::max(copy_ps, steady_interval_ps(packets, write) / bytes);
  request_ps = ratio(reads.busy_to_host_ps(), 2 * packets) / bytes;

  take_in_ps = static_cast<double>(dma.message_interval_ps);
  const double own_share =
      1 - dma.doorbell_share * ratio(dma.doorbell_batch - 1, dma.doorbell_batch);
  post_ps = std::max(take_in_ps, own_share * static_cast<double>(dma.post_interval_ps));
}

/// `min_latency` includes the completion's way to the posting host, which is removed here. It lacks
/// the payload's way to memory and to a GPU, which is added.
Picoseconds landing_delay_ps(const Message& message, const DmaConfig& poster,
                             const DmaConfig& far) {
  const DmaConfig& receiver = message.operation == Operation::kRead ? poster : far;
  return poster.min_latency(message, far) - poster.host_path().one_way_ps() +
         receiver.payload_path.one_way_ps() +
         (receiver.staging_rate ? receiver.staging_latency_ps : Picoseconds{0});
}

}  // namespace weft
