#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <limits>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/regression/regression.hpp>
#include <weft/runners/trial.hpp>

namespace weft {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> scenarios_under(const std::string& folder) {
  std::vector<std::string> found;
  try {
    std::set<fs::path> visited{fs::canonical(folder)};
    for (fs::recursive_directory_iterator
             walk(folder, fs::directory_options::follow_directory_symlink),
         end;
         walk != end; ++walk) {
      const fs::directory_entry& entry = *walk;
      if (entry.is_directory() && !visited.insert(fs::canonical(entry)).second)
        walk.disable_recursion_pending();
      // Editors and macOS leave hidden files beside the real ones.
      const bool is_hidden = starts_with(entry.path().filename().string(), ".");
      if (lowercase(entry.path().extension().string()) == ".toml" && !is_hidden &&
          !entry.is_directory()) {
        found.push_back(entry.path().string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError({folder}, "cannot read the folder: " + error.code().message(),
                     "check the path");
  }
  if (found.empty()) throw InputError({folder}, "the folder has no .toml file", "check the path");
  std::sort(found.begin(), found.end());
  return found;
}

constexpr std::size_t kMaxRuns = 1'000'000;
constexpr std::uint64_t kLastSeed = std::numeric_limits<std::int64_t>::max();

/// Unset if the scenario cannot be read. Its run will report the error.
std::optional<std::uint64_t> seed_of(const std::string& scenario) {
  try {
    return parse_integer(Scenario::load(scenario).settings.text("seed"));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::string> find_scenarios(const std::vector<std::string>& paths) {
  std::vector<std::string> scenarios;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::exists(path, error))
      throw InputError({path}, "no such file or folder", "check the path");
    const auto found = fs::is_directory(path, error) ? scenarios_under(path) : std::vector{path};
    for (const std::string& scenario : found) {
      if (seen.insert(fs::absolute(scenario, error).lexically_normal()).second)
        scenarios.push_back(scenario);
    }
  }
  return scenarios;
}

std::string TestCase::command() const {
  const std::string program = shell_word(program_invocation_name);
  const std::string path = shell_word(starts_with(scenario, "-") ? "./" + scenario : scenario);
  if (failing_options.empty())
    return fmt::format("{} run {}{}", program, path, sets_seed ? " --set seed=" + seed : "");
  std::string command = fmt::format("{} test {}", program, path);
  if (earlier_seeds > 0) command += fmt::format(" --seeds {}", earlier_seeds + 1);
  for (const std::string& option : failing_options) command += " " + shell_word(option);
  return command;
}

void TestOutcome::fail_for(const Objection& objection) {
  reasons = reasons + objection.reasons;
  if (status != kExitPassed || objection.reasons.empty()) return;
  status = kExitFailed;
  test.failing_options = objection.options;
}

std::vector<TestCase> over_seeds(const std::vector<std::string>& scenarios, int seeds) {
  if (scenarios.size() * seeds > kMaxRuns)
    throw InputError({"--seeds"}, "that is over the limit of 1,000,000 runs", "use fewer");
  std::vector<TestCase> tests;
  for (const std::string& scenario : scenarios) {
    const auto first = seed_of(scenario);
    for (int step = 0; step < (first ? seeds : 1); ++step) {
      const std::uint64_t seed = (first.value_or(0) + step) % (kLastSeed + 1);
      tests.push_back({scenario, std::to_string(seed), first && seeds > 1, step});
    }
  }
  return tests;
}

std::vector<TestOutcome> run_regression(const std::vector<TestCase>& tests,
                                        const RunChildren& run_all, const Judge& judge) {
  std::vector<Arguments> commands;
  commands.reserve(tests.size());
  for (const TestCase& test : tests)
    commands.push_back(run_arguments(
        test.scenario, test.sets_seed ? Assignments{"seed=" + test.seed} : Assignments{}));
  std::vector<TestOutcome> outcomes;
  const auto conclude = [&](std::size_t index, const ChildRun& run) {
    const auto [status, summary] = Trial::from(run);
    outcomes.push_back({tests[index], static_cast<ExitStatus>(status),
                        status == kExitInterrupted ? Texts{"interrupted"} : summary.failures,
                        run.seconds});
    for (const Finding& finding : summary.findings) {
      if (finding.kind == "warning" || finding.kind == "loop")
        outcomes.back().warnings.push_back(finding.where + ": " + finding.message);
    }
    judge(outcomes.back(), summary.metrics);
  };
  std::map<std::size_t, ChildRun> early;
  run_all(commands, [&](std::size_t index, const ChildRun& run) {
    early.emplace(index, run);
    while (const auto next = early.extract(outcomes.size())) conclude(next.key(), next.mapped());
  });
  // A cancelled Slurm job leaves gaps in the order, so some runs may still be waiting here.
  for (const auto& [index, run] : early) conclude(index, run);
  return outcomes;
}

}  // namespace weft
