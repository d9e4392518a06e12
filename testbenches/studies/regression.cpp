#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include <weft/base/text.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/studies/child_runs.hpp>
#include <weft/studies/regression.hpp>

namespace weft {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> scenarios_under(const std::string& folder) {
  std::vector<std::string> found;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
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

TestOutcome outcome_of(const std::string& scenario, const ChildRun& run) {
  TestOutcome outcome{scenario, static_cast<ExitStatus>(run.exit_status),
                      RunSummary::parse(run.output).value_or(RunSummary{}).failures, run.seconds};
  const std::string last_error = run.last_error();
  if (run.exit_status == kExitInterrupted) {
    outcome.reasons = {"interrupted"};
  } else if (run.exit_status == kExitBadInput) {
    outcome.reasons = {last_error};
  } else if (run.exit_status != kExitPassed && outcome.reasons.empty()) {
    outcome.status = kExitFailed;
    outcome.reasons = {fmt::format("the run died with status {} {}", run.exit_status, last_error)};
  }
  return outcome;
}

std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("<>&\"\n").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
  }
  return escaped;
}

}  // namespace

std::vector<std::string> find_scenarios(const std::vector<std::string>& paths) {
  std::vector<std::string> scenarios;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::exists(path, error))
      throw InputError({path}, "no such file or folder", "check the path");
    const auto found = fs::is_directory(path, error) ? scenarios_under(path) : std::vector{path};
    scenarios.insert(scenarios.end(), found.begin(), found.end());
  }
  return scenarios;
}

std::vector<TestOutcome> run_regression(const std::vector<std::string>& scenarios, int jobs,
                                        const std::function<void(const TestOutcome&)>& report,
                                        const std::function<bool()>& carry_on) {
  std::vector<std::vector<std::string>> commands;
  commands.reserve(scenarios.size());
  for (const std::string& scenario : scenarios)
    commands.push_back({"run", "--json", "--", scenario});
  std::vector<TestOutcome> outcomes;
  std::map<std::size_t, TestOutcome> early;
  const auto collect = [&](std::size_t index, const ChildRun& run) {
    early.emplace(index, outcome_of(scenarios[index], run));
    while (const auto next = early.extract(outcomes.size()))
      report(outcomes.emplace_back(next.mapped()));
  };
  run_children(commands, jobs, collect, carry_on);
  return outcomes;
}

std::string junit_xml(const std::vector<TestOutcome>& outcomes) {
  std::string cases;
  int failures = 0;
  int errors = 0;
  for (const TestOutcome& outcome : outcomes) {
    cases += fmt::format(R"(  <testcase classname="weft" name="{}" time="{:.3f}">)",
                         xml_text(outcome.scenario), outcome.seconds);
    if (outcome.status != kExitPassed) {
      const bool is_error = outcome.status == kExitBadInput || outcome.status == kExitInterrupted;
      ++(is_error ? errors : failures);
      cases += fmt::format(R"(<{} message="{}"/>)", is_error ? "error" : "failure",
                           xml_text(fmt::format("{}", fmt::join(outcome.reasons, "\n"))));
    }
    cases += "</testcase>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"weft\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}</testsuite>\n",
      outcomes.size(), failures, errors, cases);
}

}  // namespace weft
