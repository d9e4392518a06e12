#pragma once

#include <map>
#include <string>
#include <vector>

#include <weft/formats/detail/benchmark_log.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// Values of keys, as `--set` takes them.
using KeyValues = std::map<std::string, std::string>;

/// A measured sweep, and the scenario that repeats it.
struct LoggedTest {
  MeasuredSweep sweep;
  /// The user's, with this test as its only traffic, and with what the log tells.
  Scenario scenario;
  std::string name;  ///< of its traffic table
  std::string pattern;
  /// "all_reduce on 16 ranks", or "write bandwidth".
  std::string description{};

  bool is_collective() const { return pattern != "bandwidth" && pattern != "latency"; }
  /// A key of its traffic table.
  std::string key(const std::string& last) const { return "traffic." + name + "." + last; }
  /// The value of such a key, as written.
  std::string value_of(const std::string& last) const;
};

/// Some logs, each set in one scenario.
struct LoggedTests {
  /// Throws InputError if a log is bad, or contradicts the scenario.
  LoggedTests(const Scenario& scenario, const Texts& log_paths);

  /// The user's scenario with `keys`, and with whatever traffic they need to have an effect.
  Scenario scenario_with(const KeyValues& keys) const;

  Scenario given;
  std::vector<LoggedTest> tests;
  /// Outside the traffic tables: what the logs tell and agree on, and the scenario did not say.
  KeyValues keys_from_logs;
  /// What was assumed, left out or is doubtful.
  Texts notes;
};

}  // namespace weft
