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

/// Where an [rtl.NAME] table puts one instance. Everything that it refers to outlives the
/// transactor.
struct Placement {
  /// Throws ValueError if the device is a host.
  const SwitchConfig& switch_config() const;

  /// Throws ValueError unless `key` is set to `choice`, which names the model that the RTL is
  /// checked against.
  void require_choice(const std::string& key, const std::string& choice) const;
  PortId port_count() const { return static_cast<PortId>(plan.topology.node(node).ports.size()); }
  const std::string& device_name() const { return plan.topology.node(node).name; }

  const Settings& settings;
  const FabricPlan& plan;
  NodeId node;
  PortId port;  ///< used only if each port has its own instance of the block
  RtlHarness& rtl;
};

/// Turns the calls that a device makes on one of its blocks into cycles of RTL.
///
/// The constructor binds the harness's pins. It throws ValueError if the device lacks the block, or
/// if the settings do not fit the RTL. `weft check` calls it too, and builds no fabric.
class Transactor {
 public:
  virtual ~Transactor() = default;

  /// Called before the network is built. A transactor that stands for a whole device puts that
  /// device in the plan.
  virtual void amend(FabricPlan& /*plan*/) {}
  /// Called during elaboration, after the harness's reset. The transactor puts itself in the
  /// block's place.
  virtual void attach(NodeModule& device) = 0;
  /// Forwards Extension::follow_traffic.
  virtual void follow_traffic(const std::function<bool()>& /*is_done*/) {}
  /// Called after the run, to let the RTL finish any work that it still has.
  virtual void finish() {}
  /// Called if the fabric has stalled. The transactor fails its instance if the RTL still owes an
  /// answer.
  virtual void explain_stall() {}
  /// Returns a warning for the results, if there is one. The text follows the design's name.
  virtual std::optional<std::string> warning() const { return std::nullopt; }
};

/// Says how a design's extra latency, beyond that of the shipped block, is added to the plan. The
/// model's blocks, the headroom and the ideal times then all include it. A block with handshakes
/// needs no traits, because its latency is measured as it runs.
struct TransactorTraits {
  /// The latency of the shipped block, which the model's timing already includes.
  int shipped_cycles = 0;
  /// True if each port has its own instance. The extra latency then delays the port's flow control.
  bool is_of_port = false;
  /// For a block of the whole switch: adds the extra cycles to the right stage of the switch.
  std::function<void(SwitchConfig&, Cycles)> slow_switch{};
};

/// The transactors, by the value of `rtl.NAME.block`.
using Transactors = Registry<std::unique_ptr<Transactor>(const Placement&), TransactorTraits>;

/// Returns the argument for a flow control's `with_timing`. It is empty if the fabric never waits
/// for the RTL.
inline NextTurn turns_of(RtlHarness& rtl) {
  if (!rtl.sets_pace()) return {};
  return [&rtl] { return rtl.next_turn(); };
}

template <class Kind>
std::unique_ptr<Transactor> make_transactor(const Placement& placement) {
  return std::make_unique<Kind>(placement);
}

}  // namespace weft
