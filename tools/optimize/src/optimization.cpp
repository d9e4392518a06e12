#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/optimize/optimization.hpp>
#include <weft/runners/grid.hpp>

namespace weft {
namespace {

const char* flag_of(const Optimization::Objective& objective) {
  return objective.is_maximized ? "--maximize" : "--minimize";
}

std::vector<Optimization::Objective> objectives_in(const Optimization::Request& request) {
  std::vector<Optimization::Objective> objectives;
  std::set<std::string> seen;
  for (const bool is_maximized : {false, true}) {
    for (const std::string& text : is_maximized ? request.maximize : request.minimize) {
      // A source's name may hold a comma.
      for (const std::string& metric : is_metric_name(text) ? Texts{text} : split(text, ',')) {
        objectives.push_back({metric, is_maximized});
        if (!seen.insert(metric).second)
          throw InputError({flag_of(objectives.back())}, excerpt(metric) + " is named twice",
                           "name it once");
      }
    }
  }
  if (objectives.empty() || objectives.size() > Optimization::kMaxObjectives) {
    throw InputError({}, fmt::format("a front has one to three metrics, not {}", objectives.size()),
                     objectives.empty() ? "name them with --minimize or --maximize"
                                        : "bound the others with expectations");
  }
  return objectives;
}

/// Computes Observation::excess. An exact expectation that is met is skipped, since it says nothing
/// about the margin.
double excess_of(const std::vector<Expectation>& expectations, const RunSummary& summary) {
  std::optional<double> worst;
  for (const auto& [metric, min, max, origin] : expectations) {
    const auto value = summary.metrics.find(metric);
    if (value == summary.metrics.end()) continue;
    for (const auto& [bound, sign] : {std::pair(min, -1.0), std::pair(max, 1.0)}) {
      if (!bound || (value->second == *bound && (min == max || *bound == 0))) continue;
      const double excess = sign * (value->second - *bound) / (*bound == 0 ? 1 : std::abs(*bound));
      worst = std::max(worst.value_or(excess), excess);
    }
  }
  return worst.value_or(0);
}

}  // namespace

Optimization::Optimization(Request request)
    : request_(std::move(request)),
      scenario_(Scenario::load(request_.scenario_path)),
      space_(request_.vary, scenario_, request_.assignments),
      objectives_(objectives_in(request_)),
      search_(space_.scales(), objectives_.size(), request_.plan) {
  scenario_.override_with(request_.assignments);
  // A varied key may add a source or change the fidelity, so the metrics are checked on the first
  // design and not on the plain scenario.
  Scenario first = scenario_;
  first.override_with(space_.assignments_of(Design(space_.keys().size())), "--vary");
  for (const Objective& objective : objectives_)
    check_metric(first, objective.metric, {flag_of(objective)});
  if (const int seeds = request_.plan.fresh_seeds.value_or(1);
      search_.max_runs() < 2 * (seeds + 1)) {
    throw InputError({request_.plan.runs ? "--runs" : "--seeds"},
                     fmt::format("{} cannot compare two designs and confirm them on {}",
                                 counted(search_.max_runs(), "run"), counted(seeds, "seed")),
                     "give more --runs");
  }
}

std::string Optimization::identity() const {
  Arguments words{"--search-seed=" + std::to_string(request_.plan.seed)};
  for (const std::string& text : request_.vary) words.push_back("--vary=" + text);
  for (const Objective& objective : objectives_)
    words.push_back(fmt::format("{}={}", flag_of(objective), objective.metric));
  return fmt::format("# weft optimize {}\n{}", shell_words(words), scenario_.given_toml());
}

std::int64_t Optimization::seed_of(std::size_t run) const {
  const auto first = static_cast<std::uint64_t>(parse_integer(scenario_.settings.text("seed")));
  return static_cast<std::int64_t>((first + run) & std::numeric_limits<std::int64_t>::max());
}

Scenario Optimization::scenario_of(const Design& design, std::size_t run) const {
  return point_of(scenario_, space_.assignments_of(design), std::to_string(seed_of(run)));
}

std::vector<Trial> Optimization::run_round(const std::vector<Design>& designs,
                                           const std::vector<FrontSearch::Run>& runs,
                                           StoredRuns& store) const {
  std::vector<Trial> trials(runs.size());
  std::vector<Scenario> scenarios;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    try {
      scenarios.push_back(scenario_of(designs[i], static_cast<std::size_t>(runs[i].seed)));
    } catch (const InputError& error) {
      trials[i] = {kExitBadInput, {"refused", {}, {error.what()}}};
    }
  }
  const std::vector<Trial> ended = store.run(scenarios);
  if (ended.size() > 1 && std::none_of(ended.begin(), ended.end(), std::mem_fn(&Trial::is_final))) {
    throw InputError({}, "every run of a round died: " + ended.front().reason(),
                     "give them more memory or time; with --out, the same command resumes");
  }
  auto next = ended.begin();
  for (Trial& trial : trials) {
    if (!trial.was_refused()) trial = *next++;
  }
  return trials;
}

/// Refuses an objective that no run of the first round measured. This cannot be checked earlier,
/// since a metric may depend on the traffic.
void Optimization::check_measured(const std::vector<Trial>& trials) const {
  if (std::none_of(trials.begin(), trials.end(), std::mem_fn(&Trial::passed))) return;
  for (const Objective& objective : objectives_) {
    const auto has_it = [&](const Trial& trial) {
      return !trial.text_of(objective.metric).empty();
    };
    if (std::any_of(trials.begin(), trials.end(), has_it)) continue;
    throw InputError(
        {flag_of(objective)},
        fmt::format("none of the first {} measured {}",
                    counted(static_cast<std::int64_t>(trials.size()), "run"), objective.metric),
        "`weft run --json` lists the metrics that this scenario has");
  }
}

Observation Optimization::observe(Trial& trial) const {
  Observation observation;
  for (const auto& [metric, is_maximized] : objectives_) {
    const auto value = trial.summary.metrics.find(metric);
    if (value != trial.summary.metrics.end()) {
      observation.costs.push_back(is_maximized ? -value->second : value->second);
    } else if (trial.passed()) {
      trial.exit_status = kExitFailed;
      trial.summary.failures.push_back(metric + " was not measured");
    }
  }
  // The metrics of a run that stalled do not describe the design.
  if (observation.costs.size() < objectives_.size() || trial.exit_status == kExitStalled)
    observation.costs.clear();
  observation.passes = trial.passed();
  observation.excess = excess_of(scenario_.expectations, trial.summary);
  if (!observation.passes && observation.excess <= 0) observation.excess = HUGE_VAL;
  return observation;
}

void Optimization::run(StoredRuns& runs) {
  const auto observe_round = [&](const std::vector<Design>& designs,
                                 const std::vector<FrontSearch::Run>& round) {
    std::vector<Trial> trials = run_round(designs, round, runs);
    if (trials_.empty()) check_measured(trials);
    std::vector<Observation> observations;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      observations.push_back(observe(trials[i]));
      trials_[round[i].design].push_back(std::move(trials[i]));
    }
    return observations;
  };
  search_.run(observe_round, [&](Design design) { return space_.canonical(std::move(design)); });
  is_finished_ = true;
  const auto was_refused = [](const auto& entry) { return entry.second.front().was_refused(); };
  if (std::all_of(trials_.begin(), trials_.end(), was_refused)) {
    throw InputError({request_.scenario_path}, trials_of(0).front().reason(),
                     fmt::format("none of the {} tried can run",
                                 counted(static_cast<std::int64_t>(trials_.size()), "design")));
  }
}

}  // namespace weft
