#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <weft/harness/result.hpp>
#include <weft/runners/child_runs.hpp>

namespace weft {

/// One run of a regression.
struct TestCase {
  std::string scenario;
  std::string seed{};
  bool sets_seed = false;  ///< otherwise the seed is the scenario's own
  int earlier_seeds = 0;
  /// The options of `weft test`, such as --baseline, that made the run fail.
  std::vector<std::string> failing_options{};

  std::string name() const { return sets_seed ? scenario + ", seed " + seed : scenario; }
  /// A shell command that repeats the run.
  std::string command() const;
};

/// Reasons to fail a run other than its own expectations, such as a difference from a baseline.
struct Objection {
  std::vector<std::string> reasons;
  std::vector<std::string> options;  ///< the options of `weft test` that reproduce the objection
};

struct TestOutcome {
  TestCase test;
  ExitStatus status = kExitPassed;
  std::vector<std::string> reasons;
  double seconds = 0;
  std::vector<std::string> warnings{};

  /// An objection without reasons changes nothing.
  void fail_for(const Objection& objection);
};

/// The scenarios that the paths name, each only once. A folder names all the .toml files under it,
/// in sorted order. Throws InputError if a path names no scenario.
std::vector<std::string> find_scenarios(const std::vector<std::string>& paths);

/// A test for each scenario and each of `seeds` seeds, counted up from the scenario's own. Throws
/// InputError past 1,000,000 runs.
std::vector<TestCase> over_seeds(const std::vector<std::string>& scenarios, int seeds);

/// Is called for each outcome in order, with that run's metrics. It may fail the outcome.
using Judge =
    std::function<void(TestOutcome& outcome, const std::map<std::string, double>& metrics)>;

/// Runs each test in its own process. If `run_all` is stopped, some tests have no outcome.
std::vector<TestOutcome> run_regression(const std::vector<TestCase>& tests,
                                        const RunChildren& run_all, const Judge& judge);

}  // namespace weft
