#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/harness/run_plan.hpp>
#include <weft/traces/detail/trace_request.hpp>

namespace weft {

struct ScenarioOptions {
  std::string path;
  std::vector<std::string> assignments;
  bool json = false;
};

/// The options --threads and --partitions. Weft chooses a value for each that is unset.
struct ThreadOptions {
  std::optional<int> threads{};
  std::optional<int> partitions{};
};

/// Loads the scenario and plans its run. Throws InputError, also if the scenario has no traffic.
RunPlan plan_to_run(const ScenarioOptions& options);

// Each prints its results and returns the exit status, or throws InputError.
int run_command(const ScenarioOptions& options, const std::optional<std::string>& out_folder,
                const TraceRequest& traces, const ThreadOptions& threading);
int check_command(const ScenarioOptions& options);
int topology_command(const ScenarioOptions& options);
int route_command(const ScenarioOptions& options, const std::string& source,
                  const std::string& destination);

}  // namespace weft
