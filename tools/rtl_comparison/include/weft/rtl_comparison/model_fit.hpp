#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/rtl_comparison/compared_row.hpp>

namespace weft {

/// Values of `switch.*` keys, as `--set` takes them.
using SwitchKeys = std::map<std::string, std::string>;

/// The inputs of a fit.
struct FitProblem {
  /// The rows of test traffic, with the RTL's figures.
  std::vector<ComparedRow> rows;
  Hertz rtl_clock = 0;
  BitsPerSecond port_rate = 0;
  /// The value that a key has before the fit.
  std::function<std::string(const std::string& key)> given;
  /// Runs the model with some keys changed, under the traffic of some rows. Returns nothing if
  /// those keys are refused, or if a run fails.
  std::function<std::optional<std::vector<RunFigures>>(const SwitchKeys&,
                                                       const std::vector<std::size_t>& rows)>
      run_model;
};

/// The keys with which the model comes nearest to the RTL. A key is included only if it brings the
/// model clearly nearer, so a key that does not affect the rows keeps its value.
SwitchKeys fit_model(const FitProblem& problem);

}  // namespace weft
