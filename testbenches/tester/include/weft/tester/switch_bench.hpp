#pragma once

#include <memory>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/tester/stream.hpp>

namespace weft {

/// Groups the ports by rate, with the largest group first. A rate that only one port has gets no
/// group.
std::vector<std::vector<PortId>> groups_by_rate(const std::vector<BitsPerSecond>& port_rates);

/// One switch of a plan, alone, with a tester at the far end of each of its cables. A bench runs
/// SystemC's elaboration, so a process can have only one bench. Trials follow each other in
/// simulated time.
class SwitchBench {
 public:
  /// The plan must outlive the bench.
  SwitchBench(const FabricPlan& plan, NodeId node, Priority priority);
  ~SwitchBench();

  /// True if latency is counted from when a frame's last bit enters the switch, as RFC 1242 defines
  /// it for store-and-forward. Otherwise latency is counted from the first bit.
  static bool times_from_tail(const FabricPlan& plan, NodeId node);

  const FabricPlan& plan() const { return plan_; }
  NodeId node() const { return node_; }
  Priority priority() const { return priority_; }

  /// Sends a stream, and waits for the switch to empty. Throws InputError if the switch never
  /// empties.
  StreamResult run(const TestStream& stream);

 private:
  struct Parts;

  const FabricPlan& plan_;
  NodeId node_;
  Priority priority_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weft
