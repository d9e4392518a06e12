#include <algorithm>
#include <cmath>

#include <weft/base/detail/text.hpp>
#include <weft/calibrate/calibration.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/network/network.hpp>
#include <weft/runners/scenario_keys.hpp>

#include "recipe_runs.hpp"
#include "site_terms.hpp"

namespace weft {
namespace {

using Row = Calibration::Row;
using Role = Calibration::Role;

/// A size that takes this many times as long as a larger one is a spike.
constexpr double kSpikeFactor = 1.5;
/// The share of the budget for each of the search's many rough passes.
constexpr double kRoughShare = 0.1;
/// One search may take this many times the budget.
constexpr double kSearchShare = 1.5;
constexpr double kSharePerPrediction = 0.4;
/// The CPU time to start the processes for one pass over one test.
constexpr double kProcessSeconds = 0.04;
constexpr int kSearches = 2;
/// A second search is made if a full run's time differs by this share from the first search's
/// prediction.
constexpr double kSurprise = 0.02;

Scenario scenario_to_calibrate(const Calibration::Request& request) {
  Scenario scenario = load_scenario(request.scenario_path, request.assignments);
  require_packets(scenario.settings, "`weft calibrate`");
  return scenario;
}

/// Chooses every second size for the fit, starting from the largest so that the bandwidth plateau
/// is always fitted. The other sizes have no influence, not even on which sizes count as spikes.
void assign_roles(const std::vector<Row>::reverse_iterator& largest, std::size_t count) {
  double quickest_us = largest->measured_us;
  for (std::size_t place = 0; place < count; place += 2) {
    Row& row = largest[static_cast<std::ptrdiff_t>(place)];
    row.role = row.measured_us > kSpikeFactor * quickest_us ? Role::kSpike : Role::kFitted;
    quickest_us = std::min(quickest_us, row.measured_us);
  }
}

RecipeRuns::Recipes recipes_for(const std::vector<LoggedTest>& tests, const std::vector<Row>& rows,
                                const KeyValues& terms, double budget_seconds) {
  const double seconds = budget_seconds / static_cast<double>(tests.size());
  std::vector<std::vector<Bytes>> sizes(tests.size());
  for (const Row& row : rows) sizes[row.test].push_back(row.bytes);
  RecipeRuns::Recipes recipes;
  for (std::size_t test = 0; test < tests.size(); ++test) {
    recipes.push_back(tests[test].is_collective()
                          ? collective_recipes(tests[test], terms, sizes[test], seconds)
                          : perftest_recipes(tests[test], sizes[test], seconds));
  }
  return recipes;
}

std::vector<Calibration::Prediction> predict_rows(const Calibration& study, RecipeRuns& runs,
                                                  const KeyValues& terms) {
  const RecipeRuns::Recipes recipes =
      recipes_for(study.logs().tests, study.rows(), terms, study.request().budget_seconds);
  const std::vector<double> times_us = runs.times_us(recipes, {terms}).front();
  std::vector<Calibration::Prediction> predictions;
  for (const std::vector<Recipe>& of_test : recipes) {
    for (const Recipe& recipe : of_test) {
      predictions.push_back(
          {times_us[predictions.size()], recipe.method, recipe.is_extrapolated, recipe.servers});
    }
  }
  return predictions;
}

}  // namespace

/// Searches for the terms' values with short, rough runs, and scales the times of those runs to the
/// times of the full runs. The values found are kept only if full runs confirm that they are
/// better.
class Calibration::Fitter {
 public:
  Fitter(Calibration& study, RecipeRuns& runs)
      : study_(study),
        runs_(runs),
        all_terms_(site_terms_of(study.logs_.tests)),
        fit_(new_fit()),
        values_(fit_.start()) {}

  void fit() {
    for (int search = 0; search < kSearches && improve(); ++search) continue;
    for (const SiteTerm& term : all_terms_) study_.terms_.push_back(outcome_of(term));
  }

 private:
  using Times = TermFit::Times;
  using Values = TermFit::Values;

  /// Limits how many terms may change, so that the fit has fewer unknowns than measured sizes.
  TermFit new_fit() {
    const Texts& kept = study_.request_.kept_keys;
    std::vector<FitTerm> ranges;
    for (const SiteTerm& term : all_terms_) {
      if (std::count(kept.begin(), kept.end(), term.key) != 0) continue;
      free_terms_.push_back(term);
      ranges.push_back(term.range);
    }
    Times measured;
    for (const Row& row : fitted_in(study_.rows_)) measured.push_back(row.measured_us);
    const std::size_t tests = study_.logs_.tests.size();
    const std::size_t max_moved = std::min<std::size_t>(4 + 2 * tests, 10);
    return {ranges, measured, std::min(max_moved, std::max(tests, 2 * measured.size() / 3))};
  }

  static std::vector<Row> fitted_in(std::vector<Row> rows) {
    const auto is_other = [](const Row& row) { return row.role != Role::kFitted; };
    rows.erase(std::remove_if(rows.begin(), rows.end(), is_other), rows.end());
    return rows;
  }

  static Times fitted_times(const std::vector<Row>& rows) {
    Times times;
    for (const Row& row : fitted_in(rows)) times.push_back(row.after.time_us);
    return times;
  }

  KeyValues keys_of(const Values& values) const {
    KeyValues keys;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const SiteTerm& term = free_terms_[index];
      if (values[index] != term.range.start) keys[term.key] = term.text_of(values[index]);
    }
    return keys;
  }

  /// A prediction costs only a share of a pass, because it usually reruns only the sizes that one
  /// term affects.
  std::size_t predictions_within_budget(const RecipeRuns::Recipes& recipes) const {
    double seconds = 0;
    for (const std::vector<Recipe>& of_test : recipes)
      seconds += kSharePerPrediction * (cpu_seconds_of(of_test) + kProcessSeconds);
    return static_cast<std::size_t>(kSearchShare * study_.request_.budget_seconds / seconds);
  }

  /// Returns true if another search may do better.
  bool improve() {
    const Times full = fitted_times(study_.rows_);
    const RecipeRuns::Recipes recipes =
        recipes_for(study_.logs_.tests, fitted_in(study_.rows_), keys_of(values_),
                    kRoughShare * study_.request_.budget_seconds);
    const Times rough = runs_.times_us(recipes, {keys_of(values_)}).front();
    const auto predict = [&](const std::vector<Values>& value_sets) {
      std::vector<KeyValues> term_sets;
      term_sets.reserve(value_sets.size());
      for (const Values& values : value_sets) term_sets.push_back(keys_of(values));
      std::vector<Times> all_times = runs_.times_us(recipes, term_sets);
      for (Times& times : all_times) {
        for (std::size_t size = 0; size < times.size(); ++size)
          times[size] *= full[size] / rough[size];
      }
      return all_times;
    };
    const std::size_t predictions = predictions_within_budget(recipes);
    Values found = fit_.improve(values_, predict, predictions);
    if (found == values_) return false;
    const bool can_afford_another = predictions >= free_terms_.size();
    if (!keep_if_better(found)) {
      for (std::size_t term = 0; term < found.size(); ++term)
        found[term] = (found[term] + values_[term]) / 2;
      return keep_if_better(found) && can_afford_another;
    }
    const Times expected = predict({found}).front();
    const Times got = fitted_times(study_.rows_);
    return can_afford_another &&
           !std::equal(got.begin(), got.end(), expected.begin(),
                       [](double a, double b) { return std::abs(a / b - 1) < kSurprise; });
  }

  bool keep_if_better(const Values& values) {
    std::vector<Row> rows = study_.rows_;
    const std::vector<Prediction> predictions = predict_rows(study_, runs_, keys_of(values));
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].after = predictions[row];
    if (fit_.cost_of(values, fitted_times(rows)) >=
        fit_.cost_of(values_, fitted_times(study_.rows_)))
      return false;
    study_.rows_ = std::move(rows);
    values_ = values;
    return true;
  }

  Term outcome_of(const SiteTerm& term) const {
    using Outcome = Term::Outcome;
    const bool is_unlimited = term.is_rate && term.range.start == 0;
    const std::string before = is_unlimited ? "unlimited" : term.text_of(term.range.start);
    for (std::size_t index = 0; index < free_terms_.size(); ++index) {
      if (free_terms_[index].key != term.key) continue;
      const double value = values_[index];
      if (value == term.range.start)
        return {term.key, before, before,
                fit_.has_effect(index) ? Outcome::kNotNeeded : Outcome::kNoEffect};
      const bool is_at_bound = value == term.range.min || value == term.range.max;
      return {term.key, before, term.text_of(value),
              is_at_bound ? Outcome::kAtBound : Outcome::kFitted};
    }
    return {term.key, before, before, Outcome::kKept};
  }

  Calibration& study_;
  RecipeRuns& runs_;
  std::vector<SiteTerm> all_terms_;
  std::vector<SiteTerm> free_terms_;
  TermFit fit_;
  Values values_;
};

Calibration::Calibration(Request request)
    : request_(std::move(request)), logs_(scenario_to_calibrate(request_), request_.log_paths) {
  Texts term_keys;
  for (const SiteTerm& term : site_terms_of(logs_.tests)) term_keys.push_back(term.key);
  for (const std::string& key : request_.kept_keys) {
    if (std::count(term_keys.begin(), term_keys.end(), key) != 0) continue;
    throw InputError({"--keep"}, excerpt(key) + " is not fitted to these logs",
                     "name " + list_alternatives(term_keys));
  }
  // Refuse now, before the long fit, if the scenario that will be written is not valid.
  [[maybe_unused]] const RunPlan plan(logs_.scenario_with(logs_.keys_from_logs));

  for (std::size_t test = 0; test < logs_.tests.size(); ++test) {
    const std::vector<MeasuredSweep::Row>& measured = logs_.tests[test].sweep.rows;
    for (const auto& [bytes, time_us] : measured) rows_.push_back({test, bytes, time_us});
    if (!request_.skips_fit) assign_roles(rows_.rbegin(), measured.size());
  }
}

void Calibration::run(Runner& runner) {
  RecipeRuns runs(logs_.tests, runner);
  const std::vector<Prediction> predictions = predict_rows(*this, runs, {});
  for (std::size_t row = 0; row < rows_.size(); ++row)
    rows_[row].before = rows_[row].after = predictions[row];
  if (!request_.skips_fit) Fitter(*this, runs).fit();
}

KeyValues Calibration::keys() const {
  KeyValues keys = logs_.keys_from_logs;
  for (const Term& term : terms_) {
    if (term.has_moved()) keys[term.key] = term.after;
  }
  return keys;
}

}  // namespace weft
