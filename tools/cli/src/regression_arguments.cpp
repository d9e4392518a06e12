// The arguments of `weft test` and `weft random`, and of the tasks that Slurm runs.

#include <memory>

#include <weft/runners/slurm_runs.hpp>

#include "command_arguments.hpp"
#include "regression_commands.hpp"
#include "study_commands.hpp"

namespace weft {
namespace {

CLI::App* add_slurm_task(CLI::App& app, const std::string& name, CommandLine& options,
                         const std::function<void(const SlurmTask&)>& run) {
  const auto task = std::make_shared<SlurmTask>();
  CLI::App* command = add_unlisted_command(app, name, options, [task, run] {
    run(*task);
    return kExitPassed;
  });
  command->add_option("LIST", task->list_path)->required();
  command->add_option("TASK", task->number)->required()->check(CLI::NonNegativeNumber);
  command->add_option("TASKS", task->count)->required()->check(CLI::PositiveNumber);
  return command;
}

}  // namespace

void add_test(CLI::App& app, CommandLine& options) {
  const auto given = std::make_shared<TestOptions>();
  CLI::App* test = add_command(app, "test", options,
                               [&options, given] { return test_command(*given, options.place()); });
  test->add_option("PATH", given->paths, "Scenario files, or folders of them")
      ->required()
      ->type_name("");
  add_count(test, "--seeds", 100'000,
            "Run each scenario with this many seeds, counting up from its own seed",
            [given](int seeds) { given->seeds = seeds; });
  add_text(test, "--junit", given->junit_path, "Write a JUnit XML report")->type_name("FILE");
  CLI::Option* baseline = add_text(test, "--baseline", given->baseline_path,
                                   "Compare the metrics with those stored in this file")
                              ->type_name("FILE");
  test->add_flag("--record", given->records, "Store the metrics in the baseline file instead")
      ->needs(baseline);
  test->add_option("--tolerance", given->tolerance,
                   "The relative change allowed in a metric (default: the baseline's; 0.01 in a "
                   "new baseline)")
      ->check(CLI::Range(0.0, 1000.0).description(""))
      ->type_name("SHARE")
      ->needs(baseline);
  CLI::Option* slurm = add_jobs_or_slurm(test, options, std::to_string(kDefaultTestTasks));
  add_out(test, options, "")
      ->description("Where Slurm's tasks keep their logs and results (default: here)")
      ->needs(slurm);
}

void add_random(CLI::App& app, CommandLine& options) {
  const auto given = std::make_shared<RandomOptions>();
  CLI::App* random = add_command(app, "random", options, [&options, given] {
    return random_command(*given, options.place());
  });
  add_count(random, "--count", 100'000, "The number of scenarios (default: 100)",
            [given](int count) { given->count = count; });
  add_count(random, "--seed", 1'000'000'000, "The seed of the first scenario (default: 1)",
            [given](int seed) { given->first_seed = seed; });
  add_out(random, options, "the scenarios")->required();
  add_jobs_or_slurm(random, options,
                    "one for every " + std::to_string(kRandomScenariosPerTask) + " scenarios");
}

void add_slurm_tasks(CLI::App& app, CommandLine& options) {
  add_slurm_task(app, "sweep-task", options, run_sweep_task);
  const auto directory = std::make_shared<std::string>();
  const auto run = [directory](const SlurmTask& task) { run_children_task(task, *directory); };
  add_slurm_task(app, "runs-task", options, run)->add_option("--in", *directory)->required();
}

}  // namespace weft
