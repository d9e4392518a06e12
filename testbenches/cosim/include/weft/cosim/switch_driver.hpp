#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <weft/base/measurements.hpp>
#include <weft/base/registry.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/pins/design.hpp>

namespace weft {

/// One write on a design's AXI4-Lite port. The address counts bytes.
struct RegisterWrite {
  std::uint64_t address = 0;
  std::uint64_t value = 0;
};

/// A register that is read when the run has ended.
struct CounterRegister {
  std::string name;
  std::uint64_t address = 0;
  /// If set, the register's value times `unit` goes into this metric.
  const Counter* metric = nullptr;
  std::int64_t unit = 1;
};

/// What a SwitchDriver is made from. The plan and the design outlive the driver. The plan is not
/// yet complete while the driver's constructor runs.
struct SwitchDriverContext {
  const FabricPlan& plan;
  NodeId node;
  const Design& design;
  Hertz clock;
  /// The settings that apply to this switch. They are valid only in the driver's constructor.
  const Settings& settings;
};

/// The driver software of an RTL switch. It turns a scenario's `switch.*` keys and its routes into
/// writes on the design's AXI4-Lite port. The constructor or `setup` throws ValueError for a
/// setting that the design cannot follow.
class SwitchDriver {
 public:
  virtual ~SwitchDriver() = default;

  /// Returns the writes that configure the switch. They are made after the reset, before the
  /// fabric's time 0.
  virtual std::vector<RegisterWrite> setup() const = 0;
  /// Returns the writes that load the routes, which are made after those of `setup`. When a link
  /// fails or recovers, this is called again and the values that changed are rewritten. So always
  /// return the same addresses in the same order.
  virtual std::vector<RegisterWrite> routes(const RouteTable& table) const = 0;
  /// Returns the registers to read when the run has ended.
  virtual std::vector<CounterRegister> counters() const { return {}; }

  /// Returns warnings for `weft run` and `weft check` to print.
  virtual std::vector<std::string> warnings() const { return {}; }
  /// Returns the minimum time from a packet's first bit in to its first bit out.
  virtual Picoseconds min_latency_ps() const { return 0; }
  /// For a design that does PFC: returns how long after a pause it may still start a frame. The
  /// default is the time that SONiC allows.
  virtual std::optional<Picoseconds> pause_response_ps(BitsPerSecond /*rate*/) const { return {}; }
};

/// What the plan must know about the design that a driver serves.
struct SwitchDriverTraits {
  /// The design sends and obeys PFC frames.
  bool does_pfc = false;
  /// The driver divides the design's memory as `buffer_partition_of` says. The plan then reviews
  /// that buffer and prints its ledger, as it does for the model.
  bool has_models_buffer = false;
};

/// The registry of switch drivers, by the name of the design's top module.
using SwitchDrivers =
    Registry<std::unique_ptr<SwitchDriver>(const SwitchDriverContext&), SwitchDriverTraits>;

}  // namespace weft
