#pragma once

#include <functional>
#include <string>
#include <vector>

#include <weft/harness/result.hpp>

namespace weft {

struct TestOutcome {
  std::string scenario;
  ExitStatus status = kExitPassed;
  std::vector<std::string> reasons;
  double seconds = 0;
};

/// The scenarios that paths name: a file itself, or all .toml files under a folder, sorted. Throws
/// InputError if a path names none.
std::vector<std::string> find_scenarios(const std::vector<std::string>& paths);

/// Runs each scenario in a process of its own, and reports each outcome as it comes, in order.
std::vector<TestOutcome> run_regression(const std::vector<std::string>& scenarios, int jobs,
                                        const std::function<void(const TestOutcome&)>& report,
                                        const std::function<bool()>& carry_on);

std::string junit_xml(const std::vector<TestOutcome>& outcomes);

}  // namespace weft
