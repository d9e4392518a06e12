#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/traces/detail/trace_request.hpp>

namespace weft {

struct ScenarioOptions {
  std::string path;
  std::vector<std::string> assignments;
  bool json = false;
};

// Each prints its results and returns the exit status, or throws InputError.
int run_command(const ScenarioOptions& options, const std::optional<std::string>& out_folder,
                const TraceRequest& traces, int partitions);
int check_command(const ScenarioOptions& options);
int topology_command(const ScenarioOptions& options);
int route_command(const ScenarioOptions& options, const std::string& source,
                  const std::string& destination);

}  // namespace weft
