// How a measured size's time is got from runs that are short enough.
#pragma once

#include <weft/calibrate/logged_test.hpp>

namespace weft {

/// One size of a test's scenario, to be simulated.
struct SizeRun {
  KeyValues keys;
  Bytes bytes = 0;
  /// A size that is run first and not timed, or 0.
  Bytes warm_up_bytes = 0;
  /// How the terms begin that cannot bear on it. It is not run again when only those change.
  Texts idle_terms{};
  /// An estimate, which does not depend on the machine.
  double cpu_seconds = 0;
};

/// A time as a weighted sum of simulated times, and of terms that are times.
struct Recipe {
  std::vector<std::pair<SizeRun, double>> runs{};
  std::map<std::string, double> terms{};
  /// Such as "ring/ll128"; empty for perftest.
  std::string method{};
  /// It is on a line through other sizes.
  bool is_extrapolated = false;
  /// How many servers were simulated, if that is not all.
  std::optional<std::int64_t> servers{};
};

/// A run that several of them share counts once.
double cpu_seconds_of(const std::vector<Recipe>& recipes);

/// A recipe for each size, under `terms`. In all they take about `cpu_seconds`, or else as little
/// as they can.
std::vector<Recipe> collective_recipes(const LoggedTest& test, const KeyValues& terms,
                                       const std::vector<Bytes>& sizes, double cpu_seconds);
std::vector<Recipe> perftest_recipes(const LoggedTest& test, const std::vector<Bytes>& sizes,
                                     double cpu_seconds);

/// What a byte through an adapter costs to simulate.
constexpr double kCpuSecondsAByte = 0.4e-9;

}  // namespace weft
