// The kinds of command and option that several commands share.
#pragma once

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <weft/base/thread_pool.hpp>
#include <weft/runners/slurm_runs.hpp>

#include "regression_commands.hpp"
#include "scenario_commands.hpp"
#include "study_commands.hpp"

namespace weft {

/// The parsed values of the options that several commands share.
struct CommandLine {
  ScenarioOptions scenario;
  StudyOptions study{usable_cores()};
  bool uses_slurm = false;
  SlurmOptions slurm;
  /// Runs the command that was given. It is empty if none was.
  std::function<int()> command;

  std::optional<SlurmOptions> slurm_if_used() const {
    return uses_slurm ? std::optional(slurm) : std::nullopt;
  }
  RunPlace place() const { return {study.jobs, slurm_if_used(), study.out_folder.value_or(".")}; }
};

/// Adds a command that `--help` and completion do not list. `run` is called once the whole command
/// line has been parsed.
CLI::App* add_unlisted_command(CLI::App& app, const std::string& name, CommandLine& options,
                               const std::function<int()>& run);
CLI::App* add_command(CLI::App& app, const std::string& name, CommandLine& options,
                      const std::function<int()>& run);
CLI::Option* add_repeatable(CLI::App* command, const std::string& name,
                            std::vector<std::string>& values, const std::string& form,
                            const std::string& purpose);
CLI::App* with_scenario(CLI::App* command, CommandLine& options);
CLI::App* add_scenario_command(CLI::App& app, const std::string& name, CommandLine& options,
                               const std::function<int()>& run);

void add_json(CLI::App* command, bool& json);
CLI::Option* add_out(CLI::App* command, CommandLine& options, const std::string& files);
CLI::Option* add_count(CLI::App* command, const std::string& name, int max,
                       const std::string& purpose, const std::function<void(const int&)>& keep);
/// Adds an option whose text is kept even if it is empty. Newer CLI11 would take that for no
/// option.
CLI::Option* add_text(CLI::App* command, const std::string& name, std::optional<std::string>& kept,
                      const std::string& purpose);

/// Adds an option that takes a comma-separated list in one word.
template <class Values>
CLI::Option* add_list(CLI::App* command, const std::string& name, Values& values,
                      const std::string& form, const std::string& purpose) {
  return command->add_option(name, values, purpose)
      ->type_name(form)
      ->delimiter(',')
      ->allow_extra_args(false);
}

/// Adds an option that takes one of a few words, which `--help` and completion then list.
template <class Target>
CLI::Option* add_choice(CLI::App* command, const std::string& name, Target& target,
                        const std::vector<std::string>& choices, const std::string& purpose) {
  return command->add_option(name, target, purpose)
      ->check(CLI::IsMember(choices).description(""))
      ->type_name(fmt::format("{}", fmt::join(choices, "|")));
}

CLI::Option* add_jobs(CLI::App* command, CommandLine& options);
/// Adds --jobs, and --slurm with its own options. Returns the option --slurm.
CLI::Option* add_jobs_or_slurm(CLI::App* command, CommandLine& options,
                               const std::string& default_tasks);

}  // namespace weft
