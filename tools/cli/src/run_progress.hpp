#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <weft/harness/forecast.hpp>
#include <weft/harness/testbench.hpp>

namespace weft {

/// Says how far a run has come, and how long is left.
class RunProgress {
 public:
  /// The testbench must outlive this.
  explicit RunProgress(Testbench& bench) : bench_(bench) {}

  std::string describe();

 private:
  Testbench& bench_;
  std::optional<RunGauge> gauge_;  ///< made on first use, since most runs never show progress
  /// The wall-clock time and the fraction done when progress was first seen.
  std::optional<std::pair<std::chrono::steady_clock::time_point, double>> first_progress_;
};

}  // namespace weft
