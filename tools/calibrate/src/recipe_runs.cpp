#include "recipe_runs.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

/// A batch is long enough to be worth starting a process, and short enough to spread over the
/// cores.
constexpr double kBatchSeconds = 0.3;
constexpr double kShortestTimeUs = 1e-6;

std::vector<double> rows_us_of(const LoggedTest& test, const ChildRun& run) {
  const Trial trial = Trial::from(run);
  if (trial.summary.status == "interrupted") throw Interruption{};
  if (!trial.passed()) {
    throw InputError(test.sweep.origin,
                     fmt::format("the scenario cannot run its {} (status {}): {}", test.description,
                                 trial.summary.status, trial.reason()),
                     "see whether `weft run` can");
  }
  std::vector<double> times_us;
  const Json summary = Json::parse(run.output);
  for (const Json& row : summary.at("tables").at(test.name)) {
    times_us.push_back(test.pattern == "bandwidth"
                           ? 1 / row.at("message_rate_mpps").get<double>()
                           : row.at(test.is_collective() ? "time_us" : "typical_us").get<double>());
  }
  return times_us;
}

std::vector<Bytes> sizes_of(const std::vector<const SizeRun*>& runs) {
  std::vector<Bytes> sizes;
  for (const SizeRun* run : runs) {
    if (run->warm_up_bytes > 0) sizes.push_back(run->warm_up_bytes);
    sizes.push_back(run->bytes);
  }
  return sizes;
}

}  // namespace

RecipeRuns::RecipeRuns(const std::vector<LoggedTest>& tests, Runner& runner)
    : tests_(tests), runner_(runner) {
  for (const LoggedTest& test : tests) {
    TestFile& file = files_.emplace_back(TestFile{{std::tmpfile(), std::fclose}, {}});
    if (!file.scenario ||
        std::fputs(test.scenario.resolved_toml().c_str(), file.scenario.get()) < 0 ||
        std::fflush(file.scenario.get()) != 0)
      throw InputError({}, "cannot write a scenario in the temporary folder", "make room there");
    for (const Settings::Resolved& entry : test.scenario.settings.resolved())
      file.values[entry.key] = entry.text;
  }
}

/// The longest batch comes first, so that the cores finish at about the same time.
std::vector<RecipeRuns::Batch> RecipeRuns::batches_of(const Recipes& recipes) {
  std::map<std::tuple<std::size_t, KeyValues, Bytes>, const SizeRun*> distinct;
  for (std::size_t test = 0; test < recipes.size(); ++test) {
    for (const Recipe& recipe : recipes[test]) {
      for (const auto& [run, weight] : recipe.runs)
        distinct.try_emplace({test, run.keys, run.bytes}, &run);
    }
  }
  std::vector<Batch> batches;
  for (const auto& [identity, run] : distinct) {
    const std::size_t test = std::get<0>(identity);
    if (batches.empty() || batches.back().test != test ||
        batches.back().runs.front()->keys != run->keys ||
        batches.back().runs.front()->idle_terms != run->idle_terms ||
        batches.back().cpu_seconds + run->cpu_seconds > kBatchSeconds)
      batches.push_back({test, {}, 0});
    batches.back().runs.push_back(run);
    batches.back().cpu_seconds += run->cpu_seconds;
  }
  std::stable_sort(batches.begin(), batches.end(),
                   [](const Batch& a, const Batch& b) { return a.cpu_seconds > b.cpu_seconds; });
  return batches;
}

Arguments RecipeRuns::arguments_of(const Batch& batch, const KeyValues& terms) const {
  const SizeRun& first = *batch.runs.front();
  const TestFile& file = files_[batch.test];
  Assignments assignments{
      fmt::format("{}=[{}]", tests_[batch.test].key("size"), fmt::join(sizes_of(batch.runs), ","))};
  for (const auto& [key, value] : first.keys)
    assignments.push_back(fmt::format("{}={}", key, value));
  for (const auto& term : terms) {
    const auto covers = [&](const std::string& idle) { return starts_with(term.first, idle); };
    if (file.values.count(term.first) != 0 &&
        std::none_of(first.idle_terms.begin(), first.idle_terms.end(), covers))
      assignments.push_back(term.first + "=" + term.second);
  }
  return run_arguments(fmt::format("/proc/self/fd/{}", fileno(file.scenario.get())), assignments);
}

void RecipeRuns::run_new(const std::vector<Batch>& batches,
                         const std::vector<KeyValues>& term_sets) {
  std::vector<Arguments> commands;
  std::vector<const Batch*> owners;
  for (const Batch& batch : batches) {
    for (const KeyValues& terms : term_sets) {
      Arguments arguments = arguments_of(batch, terms);
      if (!rows_us_.try_emplace(arguments).second) continue;
      commands.push_back(std::move(arguments));
      owners.push_back(&batch);
    }
  }
  std::vector<ChildRun> ended(commands.size());
  const auto keep = [&](std::size_t index, const ChildRun& run) {
    ended[index] = run;
    ++runner_.runs;
  };
  const auto carry_on = [&] { return runner_.carry_on(runner_.runs); };
  run_children(commands, runner_.jobs, keep, carry_on);
  if (!carry_on()) throw Interruption{};
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const LoggedTest& test = tests_[owners[index]->test];
    std::vector<double>& rows = rows_us_[commands[index]] = rows_us_of(test, ended[index]);
    if (rows.size() == sizes_of(owners[index]->runs).size()) continue;
    throw InputError(test.sweep.origin, "the scenario's " + test.description + " does not finish",
                     "remove its faults and losses");
  }
}

std::vector<std::vector<double>> RecipeRuns::times_us(const Recipes& recipes,
                                                      const std::vector<KeyValues>& term_sets) {
  const std::vector<Batch> batches = batches_of(recipes);
  run_new(batches, term_sets);
  std::vector<std::vector<double>> all_times;
  for (const KeyValues& terms : term_sets) {
    std::map<std::tuple<std::size_t, KeyValues, Bytes>, double> simulated_us;
    for (const Batch& batch : batches) {
      auto row = rows_us_.at(arguments_of(batch, terms)).begin();
      for (const SizeRun* run : batch.runs) {
        if (run->warm_up_bytes > 0) ++row;
        simulated_us[{batch.test, run->keys, run->bytes}] = *row++;
      }
    }
    std::vector<double>& times = all_times.emplace_back();
    for (std::size_t test = 0; test < recipes.size(); ++test) {
      for (const Recipe& recipe : recipes[test]) {
        double time_us = 0;
        double min_us = ratio(kLatestTime, kMicrosecond);
        for (const auto& [run, weight] : recipe.runs) {
          const double run_us = simulated_us.at({test, run.keys, run.bytes});
          time_us += weight * run_us;
          min_us = std::min(min_us, run_us);
        }
        for (const auto& [key, weight] : recipe.terms) {
          const KeyValues& values = terms.count(key) != 0 ? terms : files_[test].values;
          time_us += weight * in_ns(parse_duration(values.at(key))) / 1000;
        }
        // Noise can give an extrapolation a negative slope, which would otherwise reach zero.
        times.push_back(std::max({time_us, min_us, kShortestTimeUs}));
      }
    }
  }
  return all_times;
}

}  // namespace weft
