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

/// One measured sweep of message sizes, and the scenario that reproduces it.
struct LoggedTest {
  MeasuredSweep sweep;
  /// The user's scenario, with this test as its only traffic and with the keys that the log states.
  Scenario scenario;
  std::string name;  ///< the NAME of its [traffic.NAME] table
  std::string pattern;
  /// "all_reduce on 16 ranks", or "write bandwidth".
  std::string description{};

  bool is_collective() const { return pattern != "bandwidth" && pattern != "latency"; }
  /// The whole name of a key in the test's traffic table.
  std::string key(const std::string& last) const { return "traffic." + name + "." + last; }
  /// The value of a key in the test's traffic table, as written.
  std::string value_of(const std::string& last) const;
};

/// The tests of some log files, each applied to the same scenario.
struct LoggedTests {
  /// Throws InputError if a log is bad, or contradicts the scenario.
  LoggedTests(const Scenario& scenario, const Texts& log_paths);

  /// The user's scenario with `keys`, and with whatever traffic they need to have an effect.
  Scenario scenario_with(const KeyValues& keys) const;

  Scenario given;
  std::vector<LoggedTest> tests;
  /// The keys outside traffic tables that the logs state and agree on, and that the scenario does
  /// not set.
  KeyValues keys_from_logs;
  /// Sentences for the user about what was assumed, what was left out and what is doubtful.
  Texts notes;
};

}  // namespace weft
