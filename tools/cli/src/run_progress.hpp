#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <weft/harness/testbench.hpp>

namespace weft {

/// Says how far a run has come, and how long is left.
class RunProgress {
 public:
  /// The testbench must outlive this.
  explicit RunProgress(Testbench& bench);

  std::string describe();

 private:
  double fraction_done();

  Testbench& bench_;
  std::optional<std::int64_t> planned_flows_ = 0;
  std::optional<double> planned_bytes_;  ///< worked out when it is first needed; 0 if it is unknown
  std::optional<std::pair<std::chrono::steady_clock::time_point, double>> first_sign_;
};

}  // namespace weft
