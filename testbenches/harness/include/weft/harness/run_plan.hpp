#pragma once

#include <optional>
#include <vector>

#include <weft/base/metrics.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/sim/partitions.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// A scenario that has been read in full and found sound, and that is ready to be built.
struct RunPlan {
  /// Throws InputError.
  explicit RunPlan(Scenario source);

  /// Throws ValueError if the fabric cannot carry a message, or not within the latest time.
  void check(const Message& message) const;
  /// The same, whichever its hosts are.
  void check_any_ends(const Message& message) const;

  /// The `fabric.*` metrics.
  Metrics fabric_metrics() const;

  Scenario scenario;
  /// The memory ledgers and the warnings.
  Findings findings;
  Picoseconds stop_ps;
  Picoseconds warmup_ps;
  FabricPlan fabric;
  BitsPerSecond slowest_rate;
  std::vector<NamedSource> sources;

  // How it is built and run, which changes no result.

  /// The most that `run_alone` uses. Unset, those that help, of the cores that there are.
  std::optional<int> threads = 1;
  /// Into how many parts the fabric is cut. Unset, one for each thread.
  std::optional<PartitionId> partitions{};
  /// False leaves the ports and blocks of Weft's own devices out of SystemC's hierarchy, which
  /// makes a large fabric far smaller and quicker to build.
  bool names_blocks = true;
};

}  // namespace weft
