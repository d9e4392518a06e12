#pragma once

// The figures that a page can draw. web/figures.d.ts describes the same data as the page's scripts
// receive it.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace weft {

struct Axis {
  std::string title;
  /// "ns" and "B" are shown in a multiple that fits the values.
  std::string unit;
  bool is_logarithmic = false;
  /// If this is not empty, only these positions on the axis are labelled.
  std::vector<std::pair<double, std::string>> ticks{};
};

struct Series {
  enum class Style : std::uint8_t {
    kCurve,
    kThreshold,
    kJoinedPoints,
    kPoints,
    kPassed,
    kFailed,
    kFaint
  };

  struct Point {
    double x = 0;
    double y = 0;
    double error = 0;  ///< half the length of its error bar
  };

  std::string name;
  Style style = Style::kCurve;
  std::vector<Point> points{};
  /// Either empty, or a label for each point. A label is drawn beside its point if there is room.
  std::vector<std::string> labels{};
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series{};
  std::string note{};
  bool starts_at_zero = true;  ///< applies to the y axis
};

/// A drawing of a topology in rows, with the hosts at the bottom. One measure colours its devices
/// and links.
struct TopologyMap {
  struct Link {
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    double share = 0;
  };

  std::string title;
  /// the name of the measure, whose values are shares of the run's time, from 0 to 1
  std::string measure;
  bool is_harmful = false;
  // These three have an entry for each device.
  std::vector<std::string> names{};
  std::vector<int> tiers{};
  std::vector<double> shares{};
  std::vector<Link> links{};
  std::string note{};
  /// For a mesh or a torus, the dimensions by which each plane's switches are laid out, with x
  /// first.
  std::vector<int> grid{};
};

}  // namespace weft
