#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/parameter.hpp>
#include <weft/report/figures.hpp>

namespace weft {

/// The index of a value on a SearchAxis.
using Step = std::int64_t;

/// The values of an ordered key that a search may try. They are the multiples of a step size, or
/// the key's own choices if those are numbers. A search always looks for the lowest step that
/// passes. To find the maximum value, the steps therefore run from high values to low.
class SearchAxis {
 public:
  /// Each limit is written as in a scenario. An empty limit means the key's own.
  struct Limits {
    std::string from{};
    std::string to{};
    std::string step{};
    bool descends = false;  ///< higher steps have lower values
  };

  /// Throws InputError if the key has no order, or the limits leave no value.
  SearchAxis(const std::string& key, const Declaration& declaration, const Limits& limits);

  Step lowest() const { return lowest_; }
  Step highest() const { return highest_; }

  /// The step of the value at or below `text`, clamped to the limits. A word such as "auto" gives
  /// the lowest step.
  Step step_near(const std::string& text) const;

  /// The exact value, as `--set` takes it.
  std::string text_of(Step step) const;
  /// The value in `unit()`.
  double value_of(Step step) const;
  /// How far a step's value is from that of the step below.
  double gap_below(Step step) const;

  /// "B", "ps", "bps", "Hz", "m" or "".
  std::string unit() const { return units_.front().name; }

  /// The value for people to read, such as "107,136 B".
  std::string describe(Step step) const;
  Axis axis(const std::string& title) const;
  double place_on_axis(Step step) const;

 private:
  struct Unit {
    const char* name;
    std::int64_t factor;
  };

  // An amount is a value held as an integer: in base units, or in millionths if the key takes real
  // numbers.
  std::int64_t amount_in(const std::string& text) const;
  std::int64_t amount_of(Step step) const {
    return choices_.empty() ? direction_ * step * step_size_ : choices_[direction_ * step];
  }
  double in_base_units(std::int64_t amount) const;
  Step step_at_or_below(std::int64_t amount) const;
  void choose_units();

  const Declaration* declaration_;
  std::vector<Unit> units_{{"", 1}};  ///< ascending
  bool is_real_ = false;
  std::int64_t step_size_ = 1;
  std::vector<std::int64_t> choices_;
  Step direction_;  ///< 1 or -1
  Step lowest_ = 0;
  Step highest_ = 0;
};

}  // namespace weft
