#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/parameter.hpp>
#include <weft/report/figures.hpp>

namespace weft {

/// The number of a value on a SearchAxis.
using Step = std::int64_t;

/// The values of an ordered key that a search may try: the multiples of a step, or the key's own
/// choices if they are numbers. A search looks for the lowest step that passes, so for the greatest
/// value the steps run the other way.
class SearchAxis {
 public:
  /// Each is written as in a scenario; empty, it is the key's own.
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

  /// The step of the value at or below one, within the limits; the lowest for a word such as
  /// "auto".
  Step step_near(const std::string& text) const;

  /// As `--set` takes it, exactly.
  std::string text_of(Step step) const;
  /// In `unit()`.
  double value_of(Step step) const;
  /// How far a step's value is from that of the step below.
  double gap_below(Step step) const;

  /// "B", "ps", "bps", "Hz", "m" or "".
  std::string unit() const { return units_.front().name; }

  /// For people: "107,136 B".
  std::string describe(Step step) const;
  Axis axis(const std::string& title) const;
  double place_on_axis(Step step) const;

 private:
  struct Unit {
    const char* name;
    std::int64_t factor;
  };

  // Values are held as whole numbers: of base units, or of millionths where the key is real.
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
