#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/harness/detail/metric_names.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/sweep/sweep.hpp>

namespace weft {
namespace {

constexpr Limit kRunLimit{"the sweep", Grid::kMaxPoints, "runs", "give fewer values or seeds"};

}  // namespace

Sweep::Sweep(Request request, const OnPrepared& on_prepared)
    : request_(std::move(request)),
      scenario_(Scenario::load(request_.scenario_path)),
      store_(request_.folder) {
  const Scenario file = scenario_;
  scenario_.override_with(request_.assignments);
  choose_seeds(file);
  grid_ = Grid("--vary", request_.vary, file, request_.assignments);
  const std::size_t total = grid_.size() * seeds_.size();
  kRunLimit.check(static_cast<std::int64_t>(total), {seeds_.size() > 1 ? "--seeds" : "--vary"});
  for (const std::string& metric : request_.plots) check_plot(metric);

  for (std::size_t point = 0; point < grid_.size(); ++point) {
    for (const std::string& seed : seeds_) {
      prepare(point, seed);
      if (on_prepared) on_prepared(runs_.size(), total);
    }
  }
  store_.remove_abandoned();
  const std::size_t refused = done_;
  gather();
  resumed_ = done_ - refused;
}

/// Every level of detail in the grid must measure a plotted metric. Otherwise the plot would seem
/// to compare levels that it does not.
void Sweep::check_plot(const std::string& metric) const {
  Texts levels{scenario_.settings.text("fidelity")};
  for (const Dimension& dimension : grid_.dimensions()) {
    if (dimension.key == "fidelity") levels = dimension.values;
  }
  for (const std::string& level : levels) {
    Scenario scenario = scenario_;
    scenario.override_with({"fidelity=" + level}, "--vary");
    check_metric(scenario, metric, {"--plot"});
  }
}

void Sweep::prepare(std::size_t point, const std::string& seed) {
  Run& run = runs_.emplace_back(Run{point, seed});
  std::optional<Scenario> scenario;
  try {
    scenario = point_of(scenario_, grid_.assignments_at(point), seed);
  } catch (const InputError& error) {
    run.outcome = {kExitBadInput, "refused", error.what()};
    ++done_;
    return;
  }
  run.name = store_.add(*scenario);
  runs_named_.emplace(run.name, runs_.size() - 1);
}

/// `--vary seed=...` lists the seeds, and is not a dimension of the grid.
void Sweep::choose_seeds(const Scenario& file) {
  auto& vary = request_.vary;
  const auto listed = std::stable_partition(
      vary.begin(), vary.end(), [](const std::string& text) { return key_of(text) != "seed"; });
  if (listed != vary.end()) {
    if (request_.seeds)
      throw InputError({"--seeds"}, "--vary lists the seeds", "remove one of them");
    seeds_ =
        Grid("--vary", {listed, vary.end()}, file, request_.assignments).dimensions()[0].values;
    vary.erase(listed, vary.end());
    return;
  }
  const auto first = static_cast<std::uint64_t>(parse_integer(scenario_.settings.text("seed")));
  for (int i = 0; i < request_.seeds.value_or(1); ++i)
    seeds_.push_back(std::to_string((first + i) & std::numeric_limits<std::int64_t>::max()));
}

void Sweep::run(int jobs, const CarryOn& carry_on) {
  const std::vector<std::string> names = names_left();
  store_.run(
      names, jobs, [&](std::size_t index, const Trial& trial) { record(names[index], trial); },
      carry_on);
}

void Sweep::gather() {
  const std::set<std::string> finished = store_.finished_names();
  for (const std::string& name : names_left()) {
    if (finished.count(name) == 0) continue;
    if (const auto trial = store_.result_of(name)) record(name, *trial);
  }
}

void Sweep::give_up(const std::string& reason) {
  for (const std::string& name : names_left()) record(name, {kExitFailed, {"died", {}, {reason}}});
}

std::optional<double> Sweep::Outcome::value_in(std::size_t column) const {
  if (column >= values.size() || std::isnan(values[column])) return std::nullopt;
  return values[column];
}

Sweep::Outcome Sweep::outcome_from(const Trial& trial) {
  Outcome outcome{trial.exit_status, trial.summary.status, trial.reason()};
  for (const auto& entry : trial.summary.metrics)
    columns_.try_emplace(entry.first, columns_.size());
  outcome.values.assign(columns_.size(), std::nan(""));
  for (const auto& [metric, value] : trial.summary.metrics)
    outcome.values[columns_.at(metric)] = value;
  for (const Finding& finding : trial.summary.findings) {
    const auto& [kind, where, message] = finding;
    if (kind == "bottleneck")
      outcome.bottleneck = where.empty() ? message : fmt::format("{}: {}", where, message);
    if (kind == "warning" || kind == "loop" || kind == "stall" || is_of_hardware(finding))
      outcome.findings.push_back(
          &findings_.try_emplace({kind, where, message}, finding).first->second);
  }
  return outcome;
}

void Sweep::record(const std::string& name, const Trial& trial) {
  if (trial.exit_status == kExitInterrupted) return;
  for (auto [entry, end] = runs_named_.equal_range(name); entry != end; ++entry) {
    runs_[entry->second].outcome = outcome_from(trial);
    ++done_;
  }
}

std::vector<std::string> Sweep::names_left() const {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Run& run : runs_) {
    if (!run.outcome && seen.insert(run.name).second) names.push_back(run.name);
  }
  return names;
}

int Sweep::exit_status() const {
  std::set<int> seen;
  for (const Run& run : runs_)
    seen.insert(run.outcome ? run.outcome->exit_status : kExitInterrupted);
  if (seen.count(kExitInterrupted) != 0) return kExitInterrupted;
  if (seen == std::set<int>{kExitBadInput}) return kExitBadInput;
  if (seen.count(kExitFailed) + seen.count(kExitBadInput) != 0) return kExitFailed;
  return seen.count(kExitStalled) != 0 ? kExitStalled : kExitPassed;
}

}  // namespace weft
