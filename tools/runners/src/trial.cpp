#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

Texts operator+(Texts first, const Texts& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Trial Trial::from(const ChildRun& run) {
  if (run.exit_status == kExitBadInput) {
    const std::string error = run.last_error();
    // Running out of memory is a problem of the machine, so the scenario does not count as refused.
    if (starts_with(error, "out of memory")) return {kExitFailed, {"died", {}, {error}}};
    return {kExitBadInput, {"refused", {}, {error}}};
  }
  if (run.exit_status == kExitInterrupted) return {run.exit_status, {"interrupted"}};
  if (run.exit_status == ChildRun::kLost) return {kExitFailed, {"died", {}, {run.errors}}};
  const auto summary = RunSummary::parse(run.output);
  if (summary && run.exit_status <= kExitStalled) return {run.exit_status, *summary};
  return {kExitFailed, {"died", {}, {fmt::format("the run died with status {}", run.exit_status)}}};
}

std::string Trial::text_of(const std::string& metric) const {
  const auto value = summary.metrics.find(metric);
  return value == summary.metrics.end() ? "" : fmt::format("{}", value->second);
}

std::string Trial::reason() const { return fmt::format("{}", fmt::join(summary.failures, "; ")); }

Arguments with_scenario_arguments(Arguments command, const std::string& scenario_path,
                                  const Assignments& assignments) {
  for (const std::string& assignment : assignments) command.push_back("--set=" + assignment);
  return std::move(command) + Arguments{"--", scenario_path};
}

Arguments run_arguments(const std::string& scenario_path, const Assignments& assignments,
                        const std::string& out_folder) {
  Arguments arguments{"run", "--json", "--threads=1"};
  if (!out_folder.empty()) arguments.push_back("--out=" + out_folder);
  return with_scenario_arguments(std::move(arguments), scenario_path, assignments);
}

std::vector<Trial> Runner::run(const std::vector<Arguments>& argument_lists) {
  std::vector<Trial> trials(argument_lists.size());
  const auto collect = [&](std::size_t index, const ChildRun& child) {
    trials[index] = Trial::from(child);
    ++runs;
  };
  run_children(argument_lists, jobs, collect, [&] { return carry_on(runs); });
  if (!carry_on(runs)) throw Interruption{};
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (trials[i].is_final()) continue;
    if (trials[i].exit_status == kExitInterrupted) throw Interruption{};
    throw InputError({}, trials[i].reason(),
                     fmt::format("try it alone: weft {}", fmt::join(argument_lists[i], " ")));
  }
  return trials;
}

void Runner::run_for_files(const std::vector<Arguments>& argument_lists) {
  for (const Trial& trial : run(argument_lists)) {
    if (trial.was_refused())
      throw InputError({"--out"}, trial.reason(), "then run the study again");
  }
}

}  // namespace weft
