#pragma once

#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/report/figures.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// The declaration of a key, in an override or not; null if there is none.
const Declaration* declaration_of(const std::string& key);

/// The pieces between those commas that are in no brackets or quotes.
std::vector<std::string> split_values(const std::string& text);

/// The scenario with the values of one point. Throws InputError if they do not go together.
Scenario point_of(Scenario scenario, const Assignments& values, const std::string& seed);

/// A key and the values that it is to take.
struct Dimension {
  std::string key;
  std::vector<std::string> values;

  /// With a tick for each value, in order: to scale if they are all quantities, else evenly spaced.
  Axis axis() const;
  bool is_quantity() const;
};

/// Every combination of some keys' values. The first key changes slowest.
class Grid {
 public:
  static constexpr std::int64_t kMaxPoints = 1'000'000;

  Grid() = default;

  /// Reads "KEY=V1,V2,..." as given with `flag`, and tries each value on the scenario. No key may
  /// be among `fixed` as well. Throws InputError.
  Grid(const std::string& flag, const std::vector<std::string>& texts, const Scenario& scenario,
       const Assignments& fixed);

  const std::vector<Dimension>& dimensions() const { return dimensions_; }
  std::vector<std::string> keys() const;

  /// 1 if there are no keys.
  std::size_t size() const { return size_; }

  /// Which of a dimension's values a point has.
  std::size_t index_in(std::size_t dimension, std::size_t point) const;
  std::vector<std::string> values_at(std::size_t point) const;
  Assignments assignments_at(std::size_t point) const;

  /// "link.rate=400Gbps, link.mtu=1024B", of the dimensions from `first` on.
  std::string label_of(std::size_t point, std::size_t first = 0) const;

 private:
  std::vector<Dimension> dimensions_;
  std::size_t size_ = 1;
};

}  // namespace weft
