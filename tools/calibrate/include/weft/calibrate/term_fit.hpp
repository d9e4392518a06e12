#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace weft {

/// One unknown of a fit. It is a time, or the inverse of a rate, so that the times that it bears on
/// are nearly linear in it.
struct FitTerm {
  double start = 0;
  double least = 0;
  double most = 0;
  /// An amount that would be noticed. It must be above 0 if `least` is 0.
  double scale = 0;
  /// It counts only while it is the slowest of several, so it is tried both ways.
  bool is_limit = false;
};

/// Chooses a few terms, and their values, to bring predicted times near to measured ones.
///
/// The loss is Cauchy's on the logarithm of each ratio, so a size that is far out has little say.
/// A term pays to leave its start, and more the further it goes.
class TermFit {
 public:
  using Values = std::vector<double>;  ///< by term
  using Times = std::vector<double>;   ///< by size
  /// For each of several sets of values, which may be run side by side.
  using Predict = std::function<std::vector<Times>(const std::vector<Values>&)>;

  TermFit(std::vector<FitTerm> terms, Times measured, std::size_t most_moved);

  Values start() const;
  /// Less is better.
  double cost_of(const Values& values, const Times& predicted) const;

  /// Values that cost no more than `values` do. It makes about so many predictions, but at least
  /// one or two for each term, and a few more for each that it moves.
  Values improve(Values values, const Predict& predict, std::size_t predictions);

  /// False if no step of the term that `improve` has tried changed any time by 0.5%.
  bool has_effect(std::size_t term) const { return responses_[term].has_effect; }

 private:
  /// Each time's slope as one term falls, and as it rises.
  struct Response {
    Times down{};
    Times up{};
    bool has_effect = false;
  };
  struct Choice {
    Values values;
    double cost;
  };
  /// A long step finds a term whose effect is hidden behind another's.
  enum class Stride : std::uint8_t { kShort, kLong };
  class LinearModel;

  void measure_responses(const std::vector<std::size_t>& terms, Stride stride, const Values& values,
                         const Times& times, const Predict& predict);

  std::vector<FitTerm> terms_;
  Times measured_;
  std::size_t most_moved_;
  std::vector<Response> responses_;
};

}  // namespace weft
