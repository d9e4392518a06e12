#include "explain_command.hpp"

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/explain/explanation_report.hpp>
#include <weft/runners/trial.hpp>

#include "terminal.hpp"

namespace weft {
namespace {

RunPlan plan_to_explain(const ScenarioOptions& scenario) {
  RunPlan plan = plan_to_run(scenario);
  require_packets(plan.scenario.settings, "weft explain");
  return plan;
}

std::optional<SourceId> traffic_in(const RunPlan& plan, const ExplainOptions& options) {
  if (!options.traffic) return std::nullopt;
  Texts names;
  for (const NamedSource& named : plan.sources) {
    if (named.name == *options.traffic) return static_cast<SourceId>(names.size());
    names.push_back(named.name);
  }
  throw InputError({"--traffic"}, "the scenario has no traffic named " + excerpt(*options.traffic),
                   "choose " + list_alternatives(names));
}

FlowId flow_in(const std::string& text) {
  try {
    if (const std::int64_t number = parse_integer(text); number >= 0) return number;
    throw ValueError(excerpt(text) + " is no flow", "give a number from 0, as in flows.csv");
  } catch (const ValueError& error) {
    throw error.at({"--flow"});
  }
}

/// The first run needs a child process, because SystemC can elaborate only once in a process.
ChildRun run_first_time(const ScenarioOptions& scenario, const ExplainOptions& options) {
  Arguments arguments{"explain-task"};
  if (options.traffic) arguments.push_back("--traffic=" + *options.traffic);
  ProgressLine progress;
  return run_child(
      with_scenario_arguments(std::move(arguments), scenario.path, scenario.assignments), [&] {
        progress.update([] { return "finding the slowest flow"; });
        return !was_interrupted();
      });
}

std::optional<Explanation> follow(Testbench& bench, Subject subject) {
  ProgressLine progress;
  return explain(bench, std::move(subject), [&] {
    progress.update(
        [&] { return "following its packets, at " + format_duration(bench.wheel().now()); });
    return !was_interrupted();
  });
}

std::string text_of(const ExplanationText& explanation) {
  std::string text = explanation.headline + "\n";
  for (const auto& block : explanation.blocks) {
    if (!block.empty()) text += "\n";
    for (const auto& [label, paragraph] : block)
      text += wrap(fmt::format("  {:<16}", label), paragraph);
  }
  return text;
}

}  // namespace

int explain_command(const ScenarioOptions& scenario, const ExplainOptions& options) {
  RunPlan plan = plan_to_explain(scenario);
  traffic_in(plan, options);  // refuses an unknown name before the first run
  catch_interrupts();
  Subject subject;
  if (options.flow) {
    subject.flow = flow_in(*options.flow);
  } else {
    const ChildRun child = run_first_time(scenario, options);
    if (was_interrupted()) return kExitInterrupted;
    if (child.exit_status != kExitPassed) {
      print_message(child.errors.empty()
                        ? fmt::format("its first run ended with status {}", child.exit_status)
                        : child.last_error());
      return child.exit_status == kExitBadInput ? kExitBadInput : kExitFailed;
    }
    subject = Subject::from_text(split(child.output, '\n').back());
  }
  Testbench bench("weft", std::move(plan));
  bench.mute_reports();
  const std::optional<Explanation> explanation = follow(bench, std::move(subject));
  if (!explanation) return kExitInterrupted;
  print(scenario.json ? explanation_json(*explanation, bench)
                      : text_of(describe(*explanation, bench)));
  return kExitPassed;
}

/// The subject is printed on a last line of its own, since a user's model may have printed
/// something too.
int explain_task(const ScenarioOptions& scenario, const ExplainOptions& options) {
  RunPlan plan = plan_to_explain(scenario);
  const std::optional<SourceId> group = traffic_in(plan, options);
  print("\n" + find_subject(std::move(plan), group).to_text());
  return kExitPassed;
}

}  // namespace weft
