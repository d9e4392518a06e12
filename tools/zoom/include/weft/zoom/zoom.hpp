#pragma once

#include <map>
#include <optional>
#include <string>

#include <weft/fabric/contention.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// Runs a scenario at flow level, and makes a packet-level scenario of a stretch of that run.
/// Everything here throws InputError.
class Zoom {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    /// Both or neither. Without them, the stretch is that of the worst moment.
    std::optional<std::string> from{};
    std::optional<std::string> to{};
    std::optional<std::string> device{};
  };

  struct Outcome {
    Picoseconds from_ps = 0;
    Picoseconds to_ps = 0;
    /// The one that was asked for, or else the most contended. Empty if none stands out.
    std::string device{};
    std::string buffer_key{};                 ///< the one that sizes its memory alone
    std::optional<ContendedMoment> moment{};  ///< unset if the times were given
    /// An aggregation tree counts as one.
    std::int64_t flows = 0;
    std::int64_t kept_flows = 0;
    std::int64_t kept_trees = 0;
    /// By name: scenario.toml, and any tables of flows that it names.
    std::map<std::string, std::string> files{};
  };

  /// Checks the request, and the scenario at both levels.
  explicit Zoom(Request request);

  const Request& request() const { return request_; }

  /// SystemC elaborates once in a process, so this may be called once. It finds the worst moment in
  /// a child process, `weft zoom-task`. Throws Interruption.
  Outcome run(Runner& runner) &&;

  /// Runs the whole scenario for that child, and gives what it must print.
  std::string run_task() &&;

 private:
  ContendedMoment find_moment(Runner& runner) const;

  Request request_;
  Scenario packet_level_;
  RunPlan plan_;
  std::optional<NodeId> device_;
  Picoseconds from_ps_ = 0;
  Picoseconds to_ps_ = 0;
};

}  // namespace weft
