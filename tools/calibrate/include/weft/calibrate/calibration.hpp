#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/calibrate/logged_test.hpp>

namespace weft {

/// `weft calibrate`: compares a scenario with measured logs, and fits the terms (the keys whose
/// values differ from site to site). The fit uses every second message size, and the other sizes
/// test the fit.
class Calibration {
 public:
  struct Request {
    std::string scenario_path;
    Assignments assignments{};
    Texts log_paths{};
    bool skips_fit = false;
    /// The keys of the terms that the fit must not change.
    Texts kept_keys{};
    /// The CPU time for one pass over the sizes. A fit takes several times as long. The time is
    /// estimated and not measured, so that results do not depend on the machine.
    double budget_seconds = 8;
  };

  /// How the fit uses a measured size. A spike is a size that would have been fitted, but was
  /// ignored because a larger size took much less time.
  enum class Role : std::uint8_t { kLeftOut, kFitted, kSpike };

  struct Prediction {
    double time_us = 0;
    std::string method{};  ///< such as "ring/ll128"; empty for perftest
    bool is_extrapolated = false;
    /// The number of servers that were simulated. Unset if all were.
    std::optional<std::int64_t> servers{};
  };

  /// One measured size of one test, with the model's predictions before and after the fit.
  struct Row {
    std::size_t test = 0;
    Bytes bytes = 0;
    double measured_us = 0;
    Role role = Role::kLeftOut;
    Prediction before{};
    /// The same as `before` if nothing was fitted.
    Prediction after{};
  };

  struct Term {
    enum class Outcome : std::uint8_t { kFitted, kAtBound, kNotNeeded, kNoEffect, kKept };

    std::string key;
    std::string before;
    std::string after;
    Outcome outcome;

    bool has_moved() const { return outcome == Outcome::kFitted || outcome == Outcome::kAtBound; }
  };

  /// Throws InputError.
  explicit Calibration(Request request);

  /// Throws Interruption, or InputError if a run fails.
  void run(Runner& runner);

  const Request& request() const { return request_; }
  const LoggedTests& logs() const { return logs_; }
  /// The rows are sorted by test, and then by size.
  const std::vector<Row>& rows() const { return rows_; }
  /// Empty if the fit was skipped.
  const std::vector<Term>& terms() const { return terms_; }

  /// The values of the terms that the fit changed, and of the keys that the logs stated.
  KeyValues keys() const;

 private:
  class Fitter;

  Request request_;
  LoggedTests logs_;
  std::vector<Row> rows_;
  std::vector<Term> terms_;
};

}  // namespace weft
