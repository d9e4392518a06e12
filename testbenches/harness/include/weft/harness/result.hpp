#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/finding.hpp>
#include <weft/base/metrics.hpp>
#include <weft/base/table.hpp>
#include <weft/base/units.hpp>
#include <weft/harness/expectation.hpp>

namespace weft {

/// How a run ended.
enum class Status : std::uint8_t {
  kCompleted,    ///< all traffic has finished
  kStopped,      ///< the stop time came first
  kStalled,      ///< packets wait for each other for ever
  kInterrupted,  ///< the user stopped the run
};

/// Returns a status as summary.json spells it, such as "completed".
const char* name_of(Status status);

/// The exit statuses of the `weft` program.
enum ExitStatus : std::uint8_t {
  kExitPassed = 0,
  kExitFailed = 1,
  kExitBadInput = 2,
  kExitStalled = 3,
  kExitInterrupted = 130,
};

/// An expectation, with the value that the run measured for its metric.
struct Verdict {
  Expectation expectation;
  std::optional<double> value;  ///< unset if the metric had no sample

  bool passed() const { return expectation.admits(value); }
};

/// The outcome of a run: its status, metrics, findings and tables, and the verdicts on its
/// expectations.
struct Result {
  Status status = Status::kCompleted;
  std::optional<std::string> expected_status{};
  Picoseconds end_ps = 0;
  Metrics metrics{};
  std::vector<Verdict> verdicts{};
  Findings findings{};
  std::vector<Table> tables{};
  /// Further files for the result folder: their contents, by name.
  std::map<std::string, std::string> files{};

  /// Returns the reasons why the run does not pass, or none if it passes. A reason is an
  /// expectation that does not hold, a broken invariant, or a stall or failed flow that was not
  /// expected.
  std::vector<std::string> failures() const;

  /// Returns the status with which `weft run` exits for this result.
  ExitStatus exit_status() const;
};

/// Describes a verdict, as in "87,931.5, expected 87,900 to 87,960".
std::string describe(const Verdict& verdict);

}  // namespace weft
