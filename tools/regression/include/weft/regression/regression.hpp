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
  /// The options of `weft test` without which it would pass.
  std::vector<std::string> failing_options{};

  std::string name() const { return sets_seed ? scenario + ", seed " + seed : scenario; }
  /// What repeats it, for a shell.
  std::string command() const;
};

/// What a judge holds against a run, beyond the run's own expectations.
struct Objection {
  std::vector<std::string> reasons;
  std::vector<std::string> options;  ///< with which `weft test` judges so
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

/// The scenarios that paths name: a file itself, or all .toml files under a folder, sorted, and
/// each once. Throws InputError if a path names none.
std::vector<std::string> find_scenarios(const std::vector<std::string>& paths);

/// Each scenario with its own seed and those that follow it. Throws InputError past 1,000,000 runs.
std::vector<TestCase> over_seeds(const std::vector<std::string>& scenarios, int seeds);

/// Sees each outcome with its run's metrics, in order, and may fail it.
using Judge =
    std::function<void(TestOutcome& outcome, const std::map<std::string, double>& metrics)>;

/// Runs each test in a process of its own. If `run_all` is stopped, some have no outcome.
std::vector<TestOutcome> run_regression(const std::vector<TestCase>& tests,
                                        const RunChildren& run_all, const Judge& judge);

std::string junit_xml(const std::vector<TestOutcome>& outcomes);

}  // namespace weft
