#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/rtl_comparison/test_traffic.hpp>
#include <weft/runners/temporary_folder.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// The scenario with a flow list as its only traffic, and with no faults.
Scenario with_flow_list(Scenario scenario, const FlowList& flows, const std::string& flows_path);

/// Runs scenarios that exist only in memory, by writing them to a temporary folder. Its functions
/// throw InputError or Interruption.
class CaseRuns {
 public:
  explicit CaseRuns(Runner& runner) : runner_(runner) {}

  /// Writes the text to a new file, and returns that file's path.
  std::string store(const std::string& text);

  /// A scenario that has been run before is not run again.
  std::vector<Trial> run(const std::vector<Scenario>& scenarios);

 private:
  Runner& runner_;
  TemporaryFolder folder_;
  std::int64_t files_ = 0;
  std::map<std::string, Trial> trials_;  ///< by the resolved scenario
};

/// Unset if the run failed, or delivered nothing.
std::optional<RunFigures> figures_of(const Trial& trial);

}  // namespace weft
