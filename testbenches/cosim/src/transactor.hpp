#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>

#include <weft/base/registry.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/link/detail/slow_flow_control.hpp>
#include <weft/link/node_module.hpp>

#include "rtl_harness.hpp"

namespace weft {

/// Where an [rtl.NAME] table puts one instance. All that it refers to outlives the transactor.
struct Placement {
  /// Throws ValueError if the device is a host.
  const SwitchConfig& switch_config() const;

  /// Throws ValueError unless the key chooses the block of Weft's own that the RTL is checked
  /// against.
  void require_choice(const std::string& key, const std::string& choice) const;
  PortId port_count() const { return static_cast<PortId>(plan.topology.node(node).ports.size()); }
  const std::string& device_name() const { return plan.topology.node(node).name; }

  const Settings& settings;
  const FabricPlan& plan;
  NodeId node;
  PortId port;  ///< for a block of which each port has one
  RtlHarness& rtl;
};

/// Turns the calls that a device makes on one of its blocks into cycles of RTL.
///
/// The constructor binds the harness's pins, and throws ValueError if the device lacks the block or
/// its settings do not fit the RTL. It runs for `weft check` too, when there is no fabric.
class Transactor {
 public:
  virtual ~Transactor() = default;

  /// Called before the network is built, by a transactor that stands for a whole device.
  virtual void amend(FabricPlan& /*plan*/) {}
  /// Called during elaboration, after the harness's reset, to put itself in the block's place.
  virtual void attach(NodeModule& device) = 0;
  /// As for Extension.
  virtual void follow_traffic(const std::function<bool()>& /*is_done*/) {}
  /// Called once the run is over, for work that the RTL still has.
  virtual void finish() {}
  /// Called if the fabric has stalled, to fail an instance that still owes it an answer.
  virtual void explain_stall() {}
  /// What a reader of the results should know, after the design's name.
  virtual std::optional<std::string> warning() const { return std::nullopt; }
};

/// Where the latency that a design has beyond the shipped block's goes in the plan, so that the
/// model's blocks, headroom and ideal times all have it. A block with handshakes needs none of
/// this, since its latency is measured as it runs.
struct TransactorTraits {
  /// The shipped block's latency, which is within the model's.
  int shipped_cycles = 0;
  /// Each port has one, and the latency is that of its flow control.
  bool is_of_port = false;
  std::function<void(SwitchConfig&, Cycles)> slow_switch{};
};

/// The values of `rtl.NAME.block`.
using Transactors = Registry<std::unique_ptr<Transactor>(const Placement&), TransactorTraits>;

/// For a flow control's `with_timing`. It is empty if the fabric never waits for the RTL.
inline NextTurn turns_of(RtlHarness& rtl) {
  if (!rtl.sets_pace()) return {};
  return [&rtl] { return rtl.next_turn(); };
}

template <class Kind>
std::unique_ptr<Transactor> make_transactor(const Placement& placement) {
  return std::make_unique<Kind>(placement);
}

}  // namespace weft
