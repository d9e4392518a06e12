#pragma once

#include <map>
#include <optional>
#include <string>

#include <weft/fabric/contention.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// `weft zoom`: runs a scenario at flow level, and makes a packet-level scenario for one stretch
/// (an interval of time) of that run. All its functions report errors as InputError.
class Zoom {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    /// Give both or neither. Without them, the stretch surrounds the moment of worst contention.
    std::optional<std::string> from{};
    std::optional<std::string> to{};
    std::optional<std::string> device{};
  };

  struct Outcome {
    Picoseconds from_ps = 0;
    Picoseconds to_ps = 0;
    /// The switch that was requested, or else the most contended switch. Empty if none stands out.
    std::string device{};
    std::string buffer_key{};                 ///< the key that sizes only that switch's memory
    std::optional<ContendedMoment> moment{};  ///< unset if the times were given
    /// An aggregation tree counts as one flow.
    std::int64_t flows = 0;
    std::int64_t kept_flows = 0;
    std::int64_t kept_trees = 0;
    /// By name: scenario.toml, and any tables of flows that it names.
    std::map<std::string, std::string> files{};
  };

  /// Checks the request, and the scenario at both levels.
  explicit Zoom(Request request);

  const Request& request() const { return request_; }

  /// Call this only once, because SystemC can elaborate only once in a process. For the same
  /// reason, a child process, `weft zoom-task`, finds the worst moment. Throws Interruption.
  Outcome run(Runner& runner) &&;

  /// Runs the whole scenario in that child process. Returns the text for the child to print.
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
