#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace weft {

/// One unknown of a fit. It is a time or the inverse of a rate, so that the predicted times are
/// nearly linear in it.
struct FitTerm {
  double start = 0;
  double min = 0;
  double max = 0;
  /// A change that would have a noticeable effect. It must be above 0 if `min` is 0.
  double scale = 0;
  /// The term matters only while it is the slowest of several limits, so the fit probes it both
  /// upwards and downwards.
  bool is_limit = false;
};

/// Chooses a few terms, and their values, to bring predicted times near to measured ones.
///
/// The cost is a Cauchy loss on the logarithm of each ratio of predicted to measured time, so an
/// outlier has little weight. A term that leaves its start adds a fixed penalty, and a further
/// penalty that grows with the distance.
class TermFit {
 public:
  using Values = std::vector<double>;  ///< by term
  using Times = std::vector<double>;   ///< by size
  /// Predicts the times for each of several sets of values, which may be simulated in parallel.
  using Predict = std::function<std::vector<Times>(const std::vector<Values>&)>;

  TermFit(std::vector<FitTerm> terms, Times measured, std::size_t max_moved);

  Values start() const;
  /// The loss plus the penalties. Lower is better.
  double cost_of(const Values& values, const Times& predicted) const;

  /// Returns values that cost no more than `values` do. `predictions` is a rough budget. The search
  /// always makes one or two predictions for each term, and a few more for each term that it moves.
  Values improve(Values values, const Predict& predict, std::size_t predictions);

  /// False if no step of the term that `improve` has tried changed any time by 0.5%.
  bool has_effect(std::size_t term) const { return responses_[term].has_effect; }

 private:
  /// The slope of each time when one term falls, and when it rises.
  struct Response {
    Times down{};
    Times up{};
    bool has_effect = false;
  };
  struct Choice {
    Values values;
    double cost;
  };
  /// The length of a probing step. A long step finds a term whose effect another term hides.
  enum class Stride : std::uint8_t { kShort, kLong };
  class LinearModel;

  void measure_responses(const std::vector<std::size_t>& terms, Stride stride, const Values& values,
                         const Times& times, const Predict& predict);

  std::vector<FitTerm> terms_;
  Times measured_;
  std::size_t max_moved_;
  std::vector<Response> responses_;
};

}  // namespace weft
