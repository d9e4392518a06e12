#include "regression_commands.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/regression/baseline.hpp>
#include <weft/regression/coverage.hpp>
#include <weft/regression/junit.hpp>
#include <weft/regression/random_scenario.hpp>
#include <weft/regression/regression.hpp>
#include <weft/runners/slurm_runs.hpp>

#include "terminal.hpp"

namespace weft {
namespace {

void prepare_slurm(RunPlace& place, int default_tasks) {
  if (!place.slurm) return;
  check_slurm(*place.slurm);
  if (!place.slurm->array_size) place.slurm->array_size = default_tasks;
}

/// Runs the tests here or on Slurm. Unless `progress` is null, it shows how many have ended.
std::vector<TestOutcome> run_tests(const std::vector<TestCase>& tests, RunPlace place,
                                   ProgressLine* progress, const Judge& judge,
                                   const std::function<bool()>& carry_on) {
  std::size_t done = 0;
  const auto show_and_carry_on = [&] {
    if (progress != nullptr) progress->update([&] { return progress_bar(done, tests.size()); });
    return carry_on();
  };
  const auto run_all = [&](const std::vector<Arguments>& commands, const ReportRun& report) {
    const auto count_and_report = [&](std::size_t index, const ChildRun& run) {
      ++done;
      report(index, run);
    };
    if (place.slurm) {
      place.slurm->notify = [&](const std::string& message) {
        progress != nullptr ? progress->print_permanent(message) : print_message(message);
      };
      run_children_on_slurm(commands, place.folder, *place.slurm, count_and_report,
                            show_and_carry_on);
    } else {
      run_children(commands, place.jobs, count_and_report, show_and_carry_on);
    }
  };
  return run_regression(tests, run_all, judge);
}

std::string describe(const TestOutcome& outcome) {
  const bool passed = outcome.status == kExitPassed;
  std::string text = fmt::format("{}  {} ({:.1f} s)\n", passed ? "pass" : "FAIL",
                                 outcome.test.name(), outcome.seconds);
  for (const std::string& reason : outcome.reasons) text += "      " + reason + "\n";
  for (const std::string& warning : outcome.warnings) text += "      warning: " + warning + "\n";
  return passed ? text : text + "      repeat: " + outcome.test.command() + "\n";
}

int conclude(const std::vector<TestOutcome>& outcomes, std::size_t planned,
             const std::string& noun) {
  const auto count = [&](ExitStatus status) {
    return std::count_if(outcomes.begin(), outcomes.end(),
                         [&](const TestOutcome& outcome) { return outcome.status == status; });
  };
  print(fmt::format("{} of {} passed\n", with_commas(count(kExitPassed)),
                    counted(static_cast<std::int64_t>(planned), noun)));
  if (was_interrupted()) return kExitInterrupted;
  for (const ExitStatus status : {kExitInterrupted, kExitBadInput, kExitFailed, kExitStalled}) {
    if (count(status) > 0) return status;
  }
  return kExitPassed;
}

void refuse_junit_over_input(const TestOptions& options, const std::vector<TestCase>& tests) {
  std::error_code ignored;
  const auto is_junit =
      [&, junit = std::filesystem::weakly_canonical(std::filesystem::absolute(*options.junit_path),
                                                    ignored)](const std::string& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored) == junit;
      };
  if ((options.baseline_path && is_junit(*options.baseline_path)) ||
      std::any_of(tests.begin(), tests.end(),
                  [&](const TestCase& test) { return is_junit(test.scenario); })) {
    throw InputError({"--junit"}, "the report would replace a scenario or the baseline",
                     "name another file");
  }
}

}  // namespace

int test_command(const TestOptions& options, RunPlace place) {
  prepare_slurm(place, kDefaultTestTasks);
  const std::vector<TestCase> tests = over_seeds(find_scenarios(options.paths), options.seeds);
  if (options.junit_path && !options.junit_path->empty()) refuse_junit_over_input(options, tests);
  std::optional<Baseline> baseline;
  if (options.baseline_path) baseline.emplace(*options.baseline_path, options.records);
  if (options.tolerance) baseline->set_tolerance(*options.tolerance);
  if (baseline && !options.records) {
    for (const TestCase& test : tests) baseline->check_level_of(test.scenario, test.seed);
  }
  catch_interrupts(hangup_for(place.slurm.has_value()));
  std::optional<OutputFile> junit;
  std::optional<OutputFile> record;
  if (options.junit_path) junit.emplace(*options.junit_path);
  if (options.records) record.emplace(*options.baseline_path);

  const auto judge = [&](TestOutcome& outcome, const Baseline::Figures& metrics) {
    if (record && outcome.status == kExitPassed)
      baseline->record(outcome.test.scenario, outcome.test.seed, metrics);
    if (baseline && !record && !metrics.empty())
      outcome.fail_for(baseline->compare(outcome.test.scenario, outcome.test.seed, metrics));
    print(describe(outcome));
  };
  const auto carry_on = [&] {
    return !was_interrupted() && (junit || record || !is_output_lost());
  };
  // No progress bar: the line for each test shows progress, and a bar would be drawn among those
  // lines.
  const auto outcomes = run_tests(tests, place, nullptr, judge, carry_on);
  if (junit) {
    junit->write(junit_xml(outcomes));
    junit->commit();
  }
  if (record) {
    record->write(baseline->json());
    record->commit();
    print("recorded the runs that passed in " + *options.baseline_path + "\n");
  }
  return conclude(outcomes, tests.size(), options.seeds > 1 ? "run" : "scenario");
}

int random_command(const RandomOptions& options, RunPlace place) {
  prepare_slurm(place, (options.count - 1) / kRandomScenariosPerTask + 1);
  std::vector<TestCase> tests;
  for (std::int64_t seed = options.first_seed; seed < options.first_seed + options.count; ++seed)
    tests.push_back({RandomScenario(seed).write_into(place.folder)});
  catch_interrupts(hangup_for(place.slurm.has_value()));
  Coverage coverage;
  const auto judge = [&](const TestOutcome& /*outcome*/, const Baseline::Figures& metrics) {
    coverage.add(metrics);
  };
  std::vector<TestOutcome> outcomes;
  {
    ProgressLine progress;
    outcomes = run_tests(tests, place, &progress, judge, [] { return !was_interrupted(); });
  }
  for (const TestOutcome& outcome : outcomes) {
    if (outcome.status != kExitPassed) print(describe(outcome));
  }
  print(coverage.table().aligned() + "\n");
  return conclude(outcomes, tests.size(), "scenario");
}

}  // namespace weft
