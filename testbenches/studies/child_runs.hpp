#pragma once

#include <functional>
#include <string>
#include <vector>

namespace weft {

/// How a run of this same program ended.
struct ChildRun {
  int exit_status = 0;  ///< 128 + the signal, if one killed it
  std::string output;
  std::string errors;
  double seconds = 0;
};

/// Runs this program once for each list of arguments, `jobs` at a time; SystemC elaborates only
/// once in a process. Reports the runs in the order of the lists. Once `carry_on` returns false it
/// starts no more, and interrupts those that are running.
void run_children(const std::vector<std::vector<std::string>>& argument_lists, int jobs,
                  const std::function<void(std::size_t index, const ChildRun&)>& report,
                  const std::function<bool()>& carry_on);

}  // namespace weft
