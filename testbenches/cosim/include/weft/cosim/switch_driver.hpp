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

/// Addresses on AXI4-Lite are of bytes.
struct RegisterWrite {
  std::uint64_t address = 0;
  std::uint64_t value = 0;
};

/// A register that is read when the run has ended.
struct CounterRegister {
  std::string name;
  std::uint64_t address = 0;
  /// If set, it counts towards this metric, `unit` for each of its own.
  const Counter* metric = nullptr;
  std::int64_t unit = 1;
};

/// The plan and the design outlive the driver. The plan is complete only after its constructor.
struct SwitchDriverContext {
  const FabricPlan& plan;
  NodeId node;
  const Design& design;
  Hertz clock;
  /// As they hold for this switch. Only for the constructor.
  const Settings& settings;
};

/// The software of a switch in RTL. It turns a scenario's `switch.*` keys and its routes into
/// writes on the design's AXI4-Lite port. Its constructor throws ValueError for a setting that the
/// design cannot follow, and so may `setup`.
class SwitchDriver {
 public:
  virtual ~SwitchDriver() = default;

  /// They follow the reset, before the fabric's time 0.
  virtual std::vector<RegisterWrite> setup() const = 0;
  /// They follow those. When links fail or come back, the ones that differ are written again, so
  /// give the same addresses in the same order every time.
  virtual std::vector<RegisterWrite> routes(const RouteTable& table) const = 0;
  virtual std::vector<CounterRegister> counters() const { return {}; }

  /// Each becomes a warning of `run` and `check`.
  virtual std::vector<std::string> warnings() const { return {}; }
  /// From a packet's first bit in to its first bit out, at the least.
  virtual Picoseconds min_latency_ps() const { return 0; }
  /// If the design does PFC: how long after a pause it may still start a frame. By default, what
  /// SONiC allows.
  virtual std::optional<Picoseconds> pause_response_ps(BitsPerSecond /*rate*/) const { return {}; }
};

struct SwitchDriverTraits {
  /// The design sends and obeys PFC frames.
  bool does_pfc = false;
  /// It divides the design's memory as `buffer_partition_of` says. The plan then reviews that
  /// buffer, and prints its ledger, as for the model.
  bool has_models_buffer = false;
};

/// By the name of the design's top module.
using SwitchDrivers =
    Registry<std::unique_ptr<SwitchDriver>(const SwitchDriverContext&), SwitchDriverTraits>;

}  // namespace weft
