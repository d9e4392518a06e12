#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <weft/calibrate/logged_test.hpp>

namespace weft {

/// `weft calibrate`: sets a scenario beside measured sweeps, and fits the terms that differ by site
/// on every second size.
class Calibration {
 public:
  struct Request {
    std::string scenario_path;
    Assignments assignments{};
    Texts log_paths{};
    bool skips_fit = false;
    /// Terms that must not move.
    Texts kept_keys{};
    /// Of CPU time, for one pass over the sizes. It is estimated, so results do not depend on the
    /// machine. A fit takes several times as long.
    double budget_seconds = 8;
  };

  /// A measured size's part in the fit. A spike would have been fitted, but a larger size is far
  /// quicker.
  enum class Role : std::uint8_t { kLeftOut, kFitted, kSpike };

  struct Prediction {
    double time_us = 0;
    std::string method{};  ///< such as "ring/ll128"; empty for perftest
    bool is_extrapolated = false;
    /// How many servers were simulated, if that is not all.
    std::optional<std::int64_t> servers{};
  };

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
  /// By test, and then by size.
  const std::vector<Row>& rows() const { return rows_; }
  /// Empty if the fit was skipped.
  const std::vector<Term>& terms() const { return terms_; }

  /// The terms that moved, and what the logs told.
  KeyValues keys() const;

 private:
  class Fitter;

  Request request_;
  LoggedTests logs_;
  std::vector<Row> rows_;
  std::vector<Term> terms_;
};

}  // namespace weft
