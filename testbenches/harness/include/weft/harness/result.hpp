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

enum class Status : std::uint8_t {
  kCompleted,    ///< all traffic has finished
  kStopped,      ///< time ran out first
  kStalled,      ///< packets wait for each other for ever
  kInterrupted,  ///< by the user
};

const char* name_of(Status status);

/// The program's exit statuses.
enum ExitStatus : std::uint8_t {
  kExitPassed = 0,
  kExitFailed = 1,
  kExitBadInput = 2,
  kExitStalled = 3,
  kExitInterrupted = 130,
};

struct Verdict {
  Expectation expectation;
  std::optional<double> value;  ///< unset if the metric had no sample

  bool passed() const { return expectation.admits(value); }
};

struct Result {
  Status status = Status::kCompleted;
  std::optional<std::string> expected_status{};
  Picoseconds end_ps = 0;
  Metrics metrics{};
  std::vector<Verdict> verdicts{};
  Findings findings{};
  std::vector<Table> tables{};
  /// More files for the result folder, by name.
  std::map<std::string, std::string> files{};

  /// Why the run does not pass, a line for each reason: an expectation that does not hold, a broken
  /// invariant, or a stall or failed flow that was not expected.
  std::vector<std::string> failures() const;

  ExitStatus exit_status() const;
};

/// "87,931.5, expected 87,900 to 87,960".
std::string describe(const Verdict& verdict);

}  // namespace weft
