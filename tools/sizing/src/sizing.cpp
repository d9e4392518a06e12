#include <algorithm>
#include <numeric>

#include <weft/base/detail/text.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/network/network.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/sizing/search.hpp>
#include <weft/sizing/sizing.hpp>

namespace weft {
namespace {

/// The sizes that a switch rounds to whole cells or blocks, each with the key of that unit.
const std::map<std::string, std::string> kUnitKeys{
    {"switch.buffer.egress_limit", "switch.buffer.cell"},
    {"switch.buffer.ingress_limit", "switch.buffer.cell"},
    {"switch.buffer.port_reserved", "switch.buffer.cell"},
    {"switch.buffer.queue_reserved", "switch.buffer.cell"},
    {"switch.buffer.reserved", "switch.buffer.cell"},
    {"switch.buffer.size", "switch.buffer.cell"},
    {"switch.class.*.egress_limit", "switch.buffer.cell"},
    {"switch.class.*.headroom", "switch.buffer.cell"},
    {"switch.class.*.ingress_limit", "switch.buffer.cell"},
    {"switch.class.*.queue_reserved", "switch.buffer.cell"},
    {"switch.class.*.reserved", "switch.buffer.cell"},
    {"switch.credits.lane_buffer", "switch.credits.block"},
    {"switch.pfc.headroom", "switch.buffer.cell"},
    {"switch.pfc.shared_headroom", "switch.buffer.cell"},
    {"switch.pfc.xon_offset", "switch.buffer.cell"},
    {"switch.pool.*.size", "switch.buffer.cell"}};

/// The greatest common divisor of the key's unit on all devices, or 0 if the key has no unit.
Bytes granule_of(const Declaration& declaration, const Settings& settings) {
  const auto unit = kUnitKeys.find(declaration.key);
  Bytes granule = 0;
  for (const Settings::Resolved& entry : settings.resolved()) {
    if (unit != kUnitKeys.end() && entry.declaration->key == unit->second)
      granule = std::gcd(count_of(granule), count_of(parse_size(entry.text)));
  }
  return granule;
}

Search::Outcome outcome_of(const Trial& trial) {
  if (trial.passed()) return Search::Outcome::kPassed;
  return trial.was_refused() ? Search::Outcome::kRefused : Search::Outcome::kFailed;
}

}  // namespace

Sizing::Sizing(Request request)
    : request_(std::move(request)),
      scenario_(Scenario::load(request_.scenario_path)),
      grid_("--over", request_.over, scenario_, request_.assignments + Assignments{request_.key}),
      search_axis_(make_search_axis()),
      cases_(grid_.size()) {
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    Scenario scenario = scenario_of(i);
    if (scenario.expectations.empty() && !scenario.expected_status) {
      throw InputError({request_.scenario_path}, "there is no expectation to meet",
                       std::string("add an [expect] table, with a line such as ") +
                           (network_traits_in(scenario.settings).has_packets
                                ? R"("drops.total" = 0)"
                                : R"("time.end_ns" = { max = 1e6 })"));
    }
    scenario.settings.set(request_.key, search_axis_.text_of(search_axis_.lowest()), {"--find"});
    scenario.settings.check_effects();
    for (const Expectation& expectation : scenario.expectations)
      check_level_measures(scenario.settings, expectation.metric, expectation.origin);
  }
  scenario_.override_with(request_.assignments);
}

SearchAxis Sizing::make_search_axis() const {
  const Declaration* declaration = declaration_of(request_.key);
  // throws, and suggests the nearest key
  if (declaration == nullptr) Settings().set(request_.key, "", {"--find"});
  if (declaration == nullptr)
    throw InputError({"--find"}, "the key has no order", "choose another");
  SearchAxis::Limits limits = request_.limits;
  Bytes granule = 0;
  for (std::size_t i = 0; i < grid_.size(); ++i)
    granule =
        std::gcd(count_of(granule), count_of(granule_of(*declaration, scenario_of(i).settings)));
  if (limits.step.empty() && granule > 0) limits.step = fmt::to_string(granule);
  return {request_.key, *declaration, limits};
}

Scenario Sizing::scenario_of(std::size_t which_case) const {
  Scenario scenario = scenario_;
  scenario.override_with(request_.assignments + grid_.assignments_at(which_case));
  return scenario;
}

Arguments Sizing::arguments_for(std::size_t which_case, Step step,
                                const std::string& folder) const {
  return run_arguments(request_.scenario_path,
                       request_.assignments + grid_.assignments_at(which_case) +
                           Assignments{request_.key + "=" + search_axis_.text_of(step)},
                       folder);
}

void Sizing::run(const Wanted& wanted, Runner& runner) {
  Wanted untried;
  std::vector<Arguments> commands;
  for (const auto& [which_case, step] : wanted) {
    if (cases_[which_case].trials.count(step) != 0) continue;
    untried.emplace_back(which_case, step);
    commands.push_back(arguments_for(which_case, step));
  }
  std::vector<Trial> trials = runner.run(commands);
  for (std::size_t i = 0; i < trials.size(); ++i)
    cases_[untried[i].first].trials[untried[i].second] = std::move(trials[i]);
}

void Sizing::search(Runner& runner) {
  search_each_case(runner);
  const auto worst =
      std::max_element(cases_.begin(), cases_.end(), [](const Case& a, const Case& b) {
        return a.lowest_pass && (!b.lowest_pass || *a.lowest_pass < *b.lowest_pass);
      });
  worst_case_ = static_cast<std::size_t>(worst - cases_.begin());
  if (worst->lowest_pass) search_all_together(*worst->lowest_pass, runner);
  confirm_lowest_safe(runner);
  is_finished_ = true;
}

std::optional<Step> Sizing::lowest_safe() const {
  if (!lowest_pass_) return std::nullopt;
  std::map<Step, bool> passes;
  for (const Case& each : cases_) {
    for (const auto& [step, trial] : each.trials) {
      if (step >= *lowest_pass_ && !trial.was_refused())
        passes.try_emplace(step, true).first->second &= trial.passed();
    }
  }
  std::optional<Step> safe;
  for (auto step = passes.rbegin(); step != passes.rend() && step->second; ++step)
    safe = step->first;
  return safe;
}

/// Each case has tried different steps, so the safe step must still be run in all the cases.
void Sizing::confirm_lowest_safe(Runner& runner) {
  for (std::optional<Step> confirmed = lowest_pass_; lowest_safe() && lowest_safe() != confirmed;) {
    confirmed = lowest_safe();
    Wanted wanted;
    for (std::size_t i = 0; i < cases_.size(); ++i) wanted.emplace_back(i, *confirmed);
    run(wanted, runner);
  }
}

/// The cases advance together, so that their runs can share the cores.
void Sizing::search_each_case(Runner& runner) {
  const auto start_of = [&](std::size_t which_case) {
    return search_axis_.step_near(resolved_text(scenario_of(which_case).settings, request_.key));
  };
  std::vector<Search> searches;
  for (std::size_t i = 0; i < cases_.size(); ++i)
    searches.emplace_back(search_axis_.lowest(), search_axis_.highest(), start_of(i));
  for (Wanted wanted;; wanted.clear()) {
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      for (const Step step : searches[i].next()) wanted.emplace_back(i, step);
    }
    if (wanted.empty()) break;
    run(wanted, runner);
    for (const auto& [i, step] : wanted)
      searches[i].record(step, outcome_of(cases_[i].trials[step]));
  }
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const auto& trials = cases_[i].trials;
    if (std::all_of(trials.begin(), trials.end(),
                    [](const auto& each) { return each.second.was_refused(); })) {
      throw InputError({}, trials.at(start_of(i)).reason(),
                       "no value of " + request_.key + " helps");
    }
    cases_[i].lowest_pass = searches[i].lowest_pass();
    cases_[i].relapse = searches[i].relapse();
  }
}

/// Searches upwards from `start` for a step that passes in all cases. If passing is monotonic, this
/// only confirms the worst case's value in the other cases.
void Sizing::search_all_together(Step start, Runner& runner) {
  const auto first_to_fail = [&](Step step) {
    return std::find_if(cases_.begin(), cases_.end(),
                        [&](const Case& each) { return !each.trials.at(step).passed(); });
  };
  Search search(start, search_axis_.highest(), start);
  for (auto steps = search.next(); !steps.empty() && search.lowest_pass() != start;
       steps = search.next()) {
    Wanted wanted;
    for (const Step step : steps) {
      for (std::size_t i = 0; i < cases_.size(); ++i) wanted.emplace_back(i, step);
    }
    run(wanted, runner);
    for (const Step step : steps) {
      const auto failing = first_to_fail(step);
      if (failing == cases_.end()) {
        search.record(step, Search::Outcome::kPassed);
        continue;
      }
      search.record(step, outcome_of(failing->trials.at(step)));
      failing->relapse = std::min(step, failing->relapse.value_or(step));
    }
  }
  lowest_pass_ = search.lowest_pass();
  if (lowest_pass_ == start) return;
  worst_case_ = static_cast<std::size_t>(first_to_fail(lowest_pass_ ? *lowest_pass_ - 1 : start) -
                                         cases_.begin());
}

bool Sizing::is_monotonic() const {
  return std::none_of(cases_.begin(), cases_.end(), [](const Case& each) { return each.relapse; });
}

const Trial* Sizing::evidence_at(Step step) const {
  const auto& trials = cases_[worst_case_].trials;
  const auto trial = trials.find(step);
  return trial == trials.end() ? nullptr : &trial->second;
}

}  // namespace weft
