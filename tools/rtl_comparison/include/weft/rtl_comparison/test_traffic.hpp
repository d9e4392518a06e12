#pragma once

#include <string>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/rtl_comparison/compared_row.hpp>

namespace weft {

/// A list of writes of one packet each, as a flow file in the `conweave` format. The writes start
/// at fixed times, so every switch is offered the same traffic, and congestion control has no time
/// to act on a write.
struct FlowList {
  std::string text;
  /// These are set for a load: the interval in which it is measured, and the payload rate that is
  /// offered in that interval.
  Picoseconds warmup_ps = 0;
  Picoseconds stop_ps = 0;
  double offered_gbps = 0;
};

/// Makes traffic among the hosts of one switch, so that the traffic crosses no other switch.
class TestTraffic {
 public:
  /// Uses the largest set of the switch's hosts that have the same rate.
  TestTraffic(const FabricPlan& plan, NodeId node);

  /// No list can be made unless there are at least two hosts.
  std::int64_t host_count() const { return static_cast<std::int64_t>(hosts_.size()); }
  BitsPerSecond rate() const { return rate_; }

  /// Packets that are spaced so that they meet no other packet, provided that each takes less than
  /// `latency_ps`. They arrive at all phases of any clock.
  FlowList lone_packets(Bytes payload_bytes, Picoseconds latency_ps) const;

  /// About `packets` from each host that sends, after a warm-up that fills a path of `latency_ps`.
  FlowList load(const TrafficCase& traffic, std::int64_t packets, Picoseconds latency_ps) const;

  /// How long a write and its acknowledgement take on a wire.
  double wire_ps(Bytes payload_bytes) const;

 private:
  std::string row(std::size_t source, std::size_t destination, Bytes payload_bytes,
                  double start_ps) const;

  Framing framing_;
  int priority_;
  std::uint64_t seed_;
  BitsPerSecond rate_ = 0;
  std::vector<std::size_t> hosts_;  ///< by their numbers in a flow file
};

}  // namespace weft
