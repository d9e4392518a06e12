#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <weft/calibrate/term_fit.hpp>

namespace weft {
namespace {

/// A size with this relative error costs ln 2. The three penalties below are in the same unit.
constexpr double kLossScale = 0.08;
constexpr double kCostOfMoving = 0.25;
/// These multiply the squared logarithm of the factor by which a term has moved. Limits such as
/// rates vary less between sites, so their penalty is higher.
constexpr double kDistancePenalty = 0.15;
constexpr double kDistancePenaltyOfLimit = 0.6;

constexpr int kMinRounds = 2;
constexpr int kMaxRounds = 12;
constexpr int kMaxSetbacks = 2;
/// A round that is expected to gain less is not run.
constexpr double kMinGain = 0.03;
/// In one round, no term moves by more than this factor.
constexpr double kTrustedFactor = 4;
constexpr double kMinEffect = 0.005;

}  // namespace

/// Approximates the times near one set of values as the sum of each term's own response. This needs
/// no simulation, so the search for the best terms uses it.
class TermFit::LinearModel {
 public:
  LinearModel(const TermFit& fit, const Values& centre, const Times& times)
      : fit_(fit), centre_(centre), times_(times) {}

  /// Adds, drops or exchanges one term at a time, for as long as that lowers the cost.
  Choice best() const {
    const Values start = fit_.start();
    for (Choice best = polish(centre_, moved_in(centre_));;) {
      const Choice before = best;
      const std::vector<std::size_t> moved = moved_in(before.values);
      const auto try_with = [&](const Values& values, const std::vector<std::size_t>& free) {
        if (Choice other = polish(values, free); other.cost < best.cost) best = std::move(other);
      };
      const auto try_additions = [&](const Values& values) {
        for (std::size_t term = 0; term < start.size(); ++term) {
          if (before.values[term] != start[term] || !fit_.has_effect(term)) continue;
          std::vector<std::size_t> free = moved_in(values);
          free.insert(free.begin(), term);
          try_with(values, free);
        }
      };
      if (moved.size() < fit_.max_moved_) try_additions(before.values);
      const bool may_exchange = best.cost > before.cost - kMinGain;
      for (const std::size_t dropped : moved) {
        Values fewer = before.values;
        fewer[dropped] = start[dropped];
        try_with(fewer, moved_in(fewer));
        if (may_exchange) try_additions(fewer);
      }
      if (best.cost > before.cost - kMinGain) return best;
    }
  }

 private:
  std::vector<std::size_t> moved_in(const Values& values) const {
    std::vector<std::size_t> moved;
    for (std::size_t term = 0; term < values.size(); ++term) {
      if (values[term] != fit_.terms_[term].start) moved.push_back(term);
    }
    return moved;
  }

  double cost_of(const Values& values) const {
    Times times = times_;
    for (std::size_t term = 0; term < values.size(); ++term) {
      const double change = values[term] - centre_[term];
      if (change == 0) continue;
      const Times& slopes = change > 0 ? fit_.responses_[term].up : fit_.responses_[term].down;
      for (std::size_t size = 0; size < times.size(); ++size) times[size] += change * slopes[size];
    }
    for (std::size_t size = 0; size < times.size(); ++size)
      times[size] = std::max(times[size], times_[size] / (2 * kTrustedFactor));
    return fit_.cost_of(values, times);
  }

  double scaled(std::size_t index, double value, double factor) const {
    const FitTerm& term = fit_.terms_[index];
    const double centre = centre_[index] + term.scale;
    const double trusted =
        std::clamp((value + term.scale) * factor, centre / kTrustedFactor, centre * kTrustedFactor);
    return std::clamp(trusted - term.scale, term.min, term.max);
  }

  /// Optimises the `free` terms by compass search, which needs no gradient and so copes with kinks.
  Choice polish(const Values& values, const std::vector<std::size_t>& free) const {
    // Every free term pays the fixed penalty from the start. Otherwise no small first step could
    // ever lower the cost.
    const auto charged = [&](const Values& tried) {
      const auto is_unmoved = [&](std::size_t term) {
        return tried[term] == fit_.terms_[term].start;
      };
      return cost_of(tried) + kCostOfMoving * static_cast<double>(std::count_if(
                                                  free.begin(), free.end(), is_unmoved));
    };
    Choice best{values, charged(values)};
    for (double step = 0.5; step > 0.001;) {
      const double before = best.cost;
      for (const std::size_t term : free) {
        for (const double factor : {1 + step, 1 / (1 + step)}) {
          const double kept = best.values[term];
          best.values[term] = scaled(term, kept, factor);
          const double cost = charged(best.values);
          if (cost < best.cost) {
            best.cost = cost;
            break;
          }
          best.values[term] = kept;
        }
      }
      if (best.cost > before - 0.002) step /= 2;
    }
    return {best.values, cost_of(best.values)};
  }

  const TermFit& fit_;
  const Values& centre_;
  const Times& times_;
};

TermFit::TermFit(std::vector<FitTerm> terms, Times measured, std::size_t max_moved)
    : terms_(std::move(terms)),
      measured_(std::move(measured)),
      max_moved_(max_moved),
      responses_(terms_.size()) {}

TermFit::Values TermFit::start() const {
  Values values;
  for (const FitTerm& term : terms_) values.push_back(term.start);
  return values;
}

double TermFit::cost_of(const Values& values, const Times& predicted) const {
  double cost = 0;
  for (std::size_t size = 0; size < measured_.size(); ++size) {
    const double error = std::log(predicted[size] / measured_[size]) / kLossScale;
    cost += std::log1p(error * error);
  }
  for (std::size_t index = 0; index < terms_.size(); ++index) {
    const FitTerm& term = terms_[index];
    if (values[index] == term.start) continue;
    const double distance = std::log((values[index] + term.scale) / (term.start + term.scale));
    cost += kCostOfMoving +
            (term.is_limit ? kDistancePenaltyOfLimit : kDistancePenalty) * distance * distance;
  }
  return cost;
}

void TermFit::measure_responses(const std::vector<std::size_t>& terms, Stride stride,
                                const Values& values, const Times& times, const Predict& predict) {
  std::vector<Values> steps;
  std::vector<std::size_t> stepped;
  const auto add_step = [&](std::size_t term, double value) {
    steps.emplace_back(values)[term] = value;
    stepped.push_back(term);
  };
  const bool is_long = stride == Stride::kLong;
  for (const std::size_t term : terms) {
    const double value = values[term];
    if (terms_[term].is_limit && value > 0) {
      const double factor = is_long ? 2.5 : 1.25;
      add_step(term, value * factor);
      add_step(term, value / factor);
    } else {
      add_step(term, value + std::max(value / 2, terms_[term].scale) * (is_long ? 4 : 1));
    }
  }
  const std::vector<Times> results = predict(steps);
  for (std::size_t step = 0; step < steps.size(); ++step) {
    Response& response = responses_[stepped[step]];
    const double change = steps[step][stepped[step]] - values[stepped[step]];
    Times slopes;
    for (std::size_t size = 0; size < times.size(); ++size) {
      const double effect = results[step][size] - times[size];
      response.has_effect = response.has_effect || std::abs(effect) > kMinEffect * times[size];
      // Raising a term never makes a run faster. A negative slope is noise, which the fit must not
      // use.
      slopes.push_back(std::max(0.0, effect / change));
    }
    if (change > 0) response.up = slopes;
    response.down = slopes;
  }
}

/// A round may end at worse values, as when it crosses a kink. The next round still continues from
/// those values, since it can then measure the slopes beyond the kink.
TermFit::Values TermFit::improve(Values values, const Predict& predict, std::size_t predictions) {
  std::size_t made = 0;
  const auto counted = [&](const std::vector<Values>& value_sets) {
    made += value_sets.size();
    return predict(value_sets);
  };
  Times times = counted({values}).front();
  Choice best{values, cost_of(values, times)};
  Times best_times = times;
  std::vector<std::size_t> all(terms_.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::size_t> stale = all;
  Stride stride = Stride::kShort;
  bool has_strode = false;
  for (int round = 0, setbacks = 0; round < kMaxRounds; ++round) {
    measure_responses(stale, stride, values, times, counted);
    const bool can_try_all = made + 2 * terms_.size() <= predictions;
    const Choice next = LinearModel(*this, values, times).best();
    if (next.cost > cost_of(values, times) - kMinGain || setbacks == kMaxSetbacks) {
      if (!can_try_all || std::exchange(has_strode, true)) break;
      values = best.values;
      times = best_times;
      stale = all;
      stride = Stride::kLong;
      setbacks = 0;
      continue;
    }
    const auto has_stayed = [&](std::size_t term) {
      return std::abs(next.values[term] - values[term]) <=
             0.03 * (values[term] + terms_[term].scale);
    };
    stale = all;
    if (!can_try_all)
      stale.erase(std::remove_if(stale.begin(), stale.end(), has_stayed), stale.end());
    stride = Stride::kShort;
    values = next.values;
    times = counted({values}).front();
    if (const double cost = cost_of(values, times); cost < best.cost) {
      best = {values, cost};
      best_times = times;
    } else {
      ++setbacks;
    }
    if (round + 1 >= kMinRounds && made >= predictions) break;
  }
  return best.values;
}

}  // namespace weft
