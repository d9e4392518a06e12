#pragma once

#include <map>
#include <optional>
#include <vector>

#include <weft/sizing/search_axis.hpp>

namespace weft {

/// Looks for the lowest step that passes. It only decides what to try; the caller tries it.
///
/// From its start, the search doubles or halves the step until it has a pass and a failure, and
/// then bisects between them. Next it tries a few steps on either side, in case passing is not
/// monotonic. If passing is not monotonic, it also bisects above the highest failure.
///
/// A refused value, such as a buffer too small for a packet or too large for its memory, bounds the
/// search on that side.
class Search {
 public:
  enum class Outcome : std::uint8_t { kPassed, kFailed, kRefused };

  Search(Step lowest, Step highest, Step start)
      : lowest_(lowest), highest_(highest), start_(start) {}

  /// The steps to try now. Empty once the search is over.
  std::vector<Step> next() const;
  void record(Step step, Outcome outcome) { tried_[step] = outcome; }

  /// The lowest step that has passed. Once the search is over, the step below it has been tried, if
  /// there is one.
  std::optional<Step> lowest_pass() const;

  /// The lowest step above `lowest_pass()` that has failed. It shows that passing is not monotonic.
  std::optional<Step> relapse() const;

 private:
  std::vector<Step> look_for_a_pass() const;
  std::vector<Step> look_around(Step passing) const;
  std::vector<Step> look_above_last_failure() const;
  Step doubled(Step step) const;
  Step halved(Step step) const;

  Step lowest_;
  Step highest_;
  Step start_;
  std::map<Step, Outcome> tried_;
};

}  // namespace weft
