// A recipe predicts the time of one measured size from simulations that are short enough to run.
#pragma once

#include <weft/calibrate/logged_test.hpp>

namespace weft {

/// One size of a test's scenario, to be simulated.
struct SizeRun {
  KeyValues keys;
  Bytes bytes = 0;
  /// A size that is run first and not timed, or 0.
  Bytes warm_up_bytes = 0;
  /// Prefixes of the terms that cannot affect this run. The run is not repeated when only such
  /// terms change.
  Texts idle_terms{};
  /// An estimate of the run's CPU time, which does not depend on the machine.
  double cpu_seconds = 0;
};

/// A predicted time, as a weighted sum of simulated times and of terms whose values are times.
struct Recipe {
  std::vector<std::pair<SizeRun, double>> runs{};
  std::map<std::string, double> terms{};
  /// Such as "ring/ll128"; empty for perftest.
  std::string method{};
  /// The time is interpolated or extrapolated from other sizes.
  bool is_extrapolated = false;
  /// The number of servers that were simulated. Unset if all were.
  std::optional<std::int64_t> servers{};
};

/// The estimated CPU time of all the recipes. A run that several recipes share counts once.
double cpu_seconds_of(const std::vector<Recipe>& recipes);

/// Returns a recipe for each size, given the values of `terms`. Together the recipes take about
/// `cpu_seconds`, or as little as possible if that is too little.
std::vector<Recipe> collective_recipes(const LoggedTest& test, const KeyValues& terms,
                                       const std::vector<Bytes>& sizes, double cpu_seconds);
std::vector<Recipe> perftest_recipes(const LoggedTest& test, const std::vector<Bytes>& sizes,
                                     double cpu_seconds);

/// The CPU time to simulate one byte passing through an adapter.
constexpr double kCpuSecondsPerByte = 0.4e-9;

}  // namespace weft
