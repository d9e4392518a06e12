#pragma once

#include <functional>
#include <string>
#include <vector>

namespace weft {

using Arguments = std::vector<std::string>;

/// How a child process ended.
struct ChildRun {
  static constexpr int kNotStarted = 127;
  /// The run was sent to another machine, and no result came back. `errors` says what is known.
  static constexpr int kLost = -1;

  int exit_status = 0;  ///< 128 + the signal, if one killed it
  std::string output;
  std::string errors;
  double seconds = 0;

  /// The last line of `errors`, without Weft's name before it.
  std::string last_error() const;
};

/// Is called when a run has ended, with the run's index among those that were requested.
using ReportRun = std::function<void(std::size_t index, const ChildRun&)>;

/// The path of the running program.
std::string own_program();

/// The text as one word of a shell command, quoted if it needs to be.
std::string shell_word(const std::string& text);
std::string shell_words(const Arguments& words);

/// Runs this program once for each list of arguments, `jobs` at a time. Each run needs its own
/// process, because SystemC can elaborate only once in a process. `report` is called as each run
/// ends. Once `carry_on` returns false, no more runs start, and those in progress are interrupted.
void run_children(const std::vector<Arguments>& argument_lists, int jobs, const ReportRun& report,
                  const std::function<bool()>& carry_on);

/// The same for one run.
ChildRun run_child(const Arguments& arguments, const std::function<bool()>& carry_on);

/// `run_children` or `run_children_on_slurm`, with all other arguments already bound.
using RunChildren =
    std::function<void(const std::vector<Arguments>& argument_lists, const ReportRun& report)>;

/// Runs another program from the PATH, with no shell, and waits for it.
ChildRun run_tool(const std::string& program, const Arguments& arguments);

}  // namespace weft
