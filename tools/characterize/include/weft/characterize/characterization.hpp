#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/runners/trial.hpp>
#include <weft/tester/benchmarks.hpp>

namespace weft {

/// What a network tester measures for one frame size, or for IMIX (a standard mix of sizes).
struct FrameFigures {
  struct LatencyAtLoad {
    double share_of_throughput = 0;
    SwitchBenchmarks::Latency latency{};
  };

  std::string name;  ///< "64" or "imix"
  double mean_bytes = 0;
  double load = 0;  ///< the throughput, as a share of the line rate
  std::vector<LatencyAtLoad> latencies{};
  /// The longest burst from all ports. Unset if the switch keeps up with line rate, since a burst
  /// then has no limit.
  std::optional<SwitchBenchmarks::Burst> back_to_back{};
  /// The longest burst from two ports into one. Unset unless three ports have the same rate.
  std::optional<SwitchBenchmarks::Burst> two_into_one{};
};

/// One switch of a scenario, measured as a tester would: `weft characterize`. Each frame size is a
/// task of its own, which runs in a child process.
class Characterization {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    std::string device{};  ///< empty for the first switch
    std::string pattern = "pairs";
    Texts frames{};  ///< sizes, and "imix"; empty for the usual ones
    std::optional<int> priority{};
  };

  /// The smallest frame at which every port keeps its line rate, and the larger sizes that fall
  /// below line rate again.
  struct LineRateFrames {
    std::optional<Bytes> smallest_bytes{};
    Bytes searched_to_bytes = 0;
    std::vector<Bytes> short_again_bytes{};
  };

  /// Throws InputError.
  explicit Characterization(Request request);

  std::size_t count_tasks() const { return frame_names_.size() + 1; }
  /// Throws Interruption or InputError.
  void run(Runner& runner);
  /// Runs one task in a child process. Returns the text for the child to print, which `run` reads.
  std::string run_task(std::size_t task) const;

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return scenario_; }
  const FabricPlan& plan() const { return plan_; }
  NodeId node() const { return node_; }
  Priority priority() const { return priority_; }
  const Findings& warnings() const { return warnings_; }
  /// The number of ports that send. `line_rate` is the sum of their rates.
  std::int64_t port_count() const { return port_count_; }
  BitsPerSecond line_rate() const { return line_rate_; }

  const std::vector<FrameFigures>& figures() const { return figures_; }
  const LineRateFrames& line_rate_frames() const { return line_rate_frames_; }

 private:
  void choose_frames();
  /// The fabric's plan, with the MTU raised if a frame of this size needs that.
  FabricPlan plan_for(Bytes frame_bytes) const;
  FrameMix mix_of(const std::string& name) const;
  Arguments arguments_of(std::size_t task) const;

  Request request_;
  Scenario scenario_;
  Findings warnings_;
  FabricPlan plan_;
  NodeId node_;
  Priority priority_;
  std::int64_t port_count_ = 0;
  BitsPerSecond line_rate_ = 0;
  Bytes smallest_bytes_;
  Bytes jumbo_bytes_;
  Texts frame_names_;
  std::vector<FrameFigures> figures_;
  LineRateFrames line_rate_frames_;
};

}  // namespace weft
