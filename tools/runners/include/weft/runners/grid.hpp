#pragma once

#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/report/figures.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// Splits a list at the commas that are outside brackets and quotes.
std::vector<std::string> split_values(const std::string& text);

/// The scenario with the values of one point. Throws InputError if the values are not valid
/// together.
Scenario point_of(Scenario scenario, const Assignments& values, const std::string& seed);

/// One axis of a grid: a key and its values.
struct Dimension {
  std::string key;
  std::vector<std::string> values;

  /// A chart axis with a tick for each value. The ticks are to scale if all the values are
  /// quantities, and otherwise evenly spaced.
  Axis axis() const;
  bool is_quantity() const;
};

/// Every combination of some keys' values. The first key changes slowest.
class Grid {
 public:
  static constexpr std::int64_t kMaxPoints = 1'000'000;

  Grid() = default;

  /// Reads each "KEY=V1,V2,..." of the option `flag`, and tries each value on the scenario. Throws
  /// InputError, also if a key is among `fixed`.
  Grid(const std::string& flag, const std::vector<std::string>& texts, const Scenario& scenario,
       const Assignments& fixed);

  const std::vector<Dimension>& dimensions() const { return dimensions_; }
  std::vector<std::string> keys() const;

  /// The number of points, which is 1 if there are no keys.
  std::size_t size() const { return size_; }

  /// The index of a point's value in one dimension.
  std::size_t index_in(std::size_t dimension, std::size_t point) const;
  std::vector<std::string> values_at(std::size_t point) const;
  Assignments assignments_at(std::size_t point) const;

  /// A point's values from the dimension `first` on, such as "link.rate=400Gbps, link.mtu=1024B".
  std::string label_of(std::size_t point, std::size_t first = 0) const;

 private:
  std::vector<Dimension> dimensions_;
  std::size_t size_ = 1;
};

}  // namespace weft
