#include "options.hpp"

#include "help.hpp"

namespace weft {

CLI::App* add_unlisted_command(CLI::App& app, const std::string& name, CommandLine& options,
                               const std::function<int()>& run) {
  return app.add_subcommand(name)->group("")->callback([&options, run] { options.command = run; });
}

CLI::App* add_command(CLI::App& app, const std::string& name, CommandLine& options,
                      const std::function<int()>& run) {
  const Help help = command_help(name);
  return add_unlisted_command(app, name, options, run)
      ->group("Commands")
      ->description(help.purpose)
      ->footer(help.footer);
}

CLI::Option* add_repeatable(CLI::App* command, const std::string& name,
                            std::vector<std::string>& values, const std::string& form,
                            const std::string& purpose) {
  return command->add_option(name, values, purpose + "; may be repeated")
      ->type_name(form)
      ->allow_extra_args(false);
}

CLI::App* with_scenario(CLI::App* command, CommandLine& options) {
  command->add_option("SCENARIO", options.scenario.path, "A scenario file")
      ->required()
      ->type_name("");
  add_repeatable(command, "--set", options.scenario.assignments, "KEY=VALUE", "Override a key");
  return command;
}

CLI::App* add_scenario_command(CLI::App& app, const std::string& name, CommandLine& options,
                               const std::function<int()>& run) {
  return with_scenario(add_command(app, name, options, run), options);
}

void add_json(CLI::App* command, bool& json) {
  command->add_flag("--json", json, "Print JSON in place of the summary");
}

CLI::Option* add_out(CLI::App* command, CommandLine& options, const std::string& files) {
  const auto keep = [&options](const std::string& folder) { options.study.out_folder = folder; };
  return command->add_option_function<std::string>("--out", keep, "Write " + files + " here")
      ->type_name("DIR");
}

CLI::Option* add_count(CLI::App* command, const std::string& name, int max,
                       const std::string& purpose, const std::function<void(const int&)>& keep) {
  // CLI11 would read 010 as octal.
  const auto without_zeros = [](const std::string& text) {
    const std::size_t first = text.find_first_not_of('0');
    return first == std::string::npos ? text : text.substr(first);
  };
  return command->add_option_function<int>(name, keep, purpose)
      ->transform(without_zeros)
      ->check(CLI::Range(1, max).description(""))
      ->type_name("N");
}

CLI::Option* add_text(CLI::App* command, const std::string& name, std::optional<std::string>& kept,
                      const std::string& purpose) {
  return command->add_option_function<std::string>(
      name, [&kept](const std::string& text) { kept = text; }, purpose);
}

CLI::Option* add_jobs(CLI::App* command, CommandLine& options) {
  return add_count(command, "--jobs", 256,
                   "The number of simulations to run at once (default: one per core)",
                   [&options](int jobs) { options.study.jobs = jobs; });
}

CLI::Option* add_jobs_or_slurm(CLI::App* command, CommandLine& options,
                               const std::string& default_tasks) {
  CLI::Option* jobs = add_jobs(command, options);
  CLI::Option* slurm =
      command->add_flag("--slurm", options.uses_slurm, "Run as a Slurm job array")->excludes(jobs);
  add_repeatable(command, "--sbatch", options.slurm.sbatch_options, "OPTION",
                 "An option for sbatch, as in --sbatch=--partition=short")
      ->needs(slurm);
  add_count(command, "--array-size", 1'000'000,
            "The maximum number of tasks to submit (default: " + default_tasks + ")",
            [&options](int tasks) { options.slurm.array_size = tasks; })
      ->needs(slurm);
  return slurm;
}

}  // namespace weft
