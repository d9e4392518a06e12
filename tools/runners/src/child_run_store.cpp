#include "child_run_store.hpp"

#include <csignal>
#include <cstdio>
#include <sstream>

#include <fmt/format.h>

#include <weft/harness/output_file.hpp>
#include <weft/harness/result.hpp>
#include <weft/runners/result_files.hpp>

namespace weft {
namespace {

/// The file has a line with the exit status, the seconds and the two lengths, followed by the
/// output and the errors.
std::string stored_form(const ChildRun& run) {
  return fmt::format("{} {} {} {}\n{}{}", run.exit_status, run.seconds, run.output.size(),
                     run.errors.size(), run.output, run.errors);
}

std::optional<ChildRun> read_stored(const std::string& path) {
  const std::string text = bytes_of(path);
  const std::size_t start = text.find('\n') + 1;
  std::istringstream head(text.substr(0, start));
  ChildRun run;
  std::size_t output_size = 0;
  std::size_t errors_size = 0;
  head >> run.exit_status >> run.seconds >> output_size >> errors_size;
  if (!head || output_size > text.size() - start ||
      errors_size != text.size() - start - output_size)
    return std::nullopt;
  run.output = text.substr(start, output_size);
  run.errors = text.substr(start + output_size);
  return run;
}

}  // namespace

void ChildRunStore::keep(const std::string& name, const ChildRun& run) const {
  // Slurm ends a task with SIGTERM, which may reach the run before the task. That is not a result
  // of the run.
  if (run.exit_status == kExitInterrupted || run.exit_status == 128 + SIGTERM) return;
  // SIGKILL may also come from Slurm. Any other crash is kept as a result, since a retry might hide
  // it.
  const bool is_worth_a_retry =
      run.exit_status == 128 + SIGKILL || run.exit_status == ChildRun::kLost;
  write_file(folder_ + name + (is_worth_a_retry ? ".failed" : ".result"), stored_form(run));
}

std::set<std::string> ChildRunStore::finished_names() const { return result_names_in(folder_); }

std::optional<ChildRun> ChildRunStore::result_of(const std::string& name) const {
  return read_stored(folder_ + name + ".result");
}

std::optional<ChildRun> ChildRunStore::take_failed_try(const std::string& name) const {
  const std::string path = folder_ + name + ".failed";
  std::optional<ChildRun> run = read_stored(path);
  std::remove(path.c_str());
  return run;
}

}  // namespace weft
