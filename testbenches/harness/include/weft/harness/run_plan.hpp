#pragma once

#include <optional>
#include <vector>

#include <weft/base/metrics.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/sim/partitions.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// A scenario that has been read and checked, with its fabric planned and its traffic sources made.
/// A Testbench is built from it.
struct RunPlan {
  /// Throws InputError.
  explicit RunPlan(Scenario source);

  /// Throws ValueError if the fabric cannot carry a message, or would need more than the maximum
  /// simulated time.
  void check(const Message& message) const;
  /// Like `check`, but does not check the message's source and destination.
  void check_any_ends(const Message& message) const;

  /// Returns the `fabric.*` metrics.
  Metrics fabric_metrics() const;

  Scenario scenario;
  /// What planning has found: warnings, and how each switch's memory is divided.
  Findings findings;
  Picoseconds stop_ps;
  Picoseconds warmup_ps;
  FabricPlan fabric;
  BitsPerSecond slowest_rate;
  std::vector<NamedSource> sources;

  // How the run is built and executed. These change no result.

  /// The maximum number of threads that `run_alone` uses. If unset, it uses as many cores as help.
  std::optional<int> threads = 1;
  /// The number of partitions into which the fabric is cut. If unset, there is one per thread.
  std::optional<PartitionId> partitions{};
  /// If false, the ports and blocks of Weft's own devices are left out of SystemC's hierarchy. A
  /// large fabric then takes far less memory, and is built faster.
  bool names_blocks = true;
};

}  // namespace weft
