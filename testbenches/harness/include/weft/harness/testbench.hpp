#pragma once

#include <functional>
#include <string>

#include <weft/analysis/flow_statistics.hpp>
#include <weft/harness/extension.hpp>
#include <weft/harness/finding_reporter.hpp>
#include <weft/harness/probe.hpp>
#include <weft/harness/result.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/hca/hca.hpp>
#include <weft/network/packet_network.hpp>

namespace weft {

class StallWatch;
class TraceMirror;
class TrafficRun;

/// A scenario, built: its fabric, its traffic and its measurements, as one module. `weft run` is
/// this class and `run_alone`. In your own `sc_main`, put it beside your own modules, post messages
/// from any process, and call `sc_start` as you like.
class Testbench final : public sc_core::sc_module, public ReleasedMembers<Testbench> {
 public:
  /// Throws InputError.
  Testbench(const sc_core::sc_module_name& name, const Scenario& scenario)
      : Testbench(name, RunPlan(scenario)) {}
  Testbench(const sc_core::sc_module_name& name, RunPlan plan);
  ~Testbench() override;

  /// Starts a message now, or at its `start_ps` if that is later. Its statistics go under
  /// traffic.`source`. Throws InputError if the fabric cannot carry it.
  void post(Message message, const std::string& source = "user");

  /// Called for each flow as it completes or fails. The callback may post. It is made on the
  /// kernel's thread, and among several partitions up to a link's latency late.
  void on_flow_finished(std::function<void(const Flow&)> callback) {
    callbacks_.push_back(std::move(callback));
  }

  /// Likewise as it starts.
  void on_flow_started(std::function<void(const Flow&)> callback) {
    start_callbacks_.push_back(std::move(callback));
  }

  /// Notified in the delta cycle after a flow finishes.
  const sc_core::sc_event& flow_finished_event() const { return flow_finished_; }

  /// True if every message so far has finished and landed, and none is still to start.
  bool is_done() const;
  /// In the order of posting.
  std::vector<Flow> unfinished_flows() const;

  /// True if packets wait for each other for ever. When it finds that out under your own
  /// `sc_start`, the testbench reports the stall and calls `sc_pause`.
  bool has_stalled() const;
  /// True if RTL on which the fabric depends has failed.
  bool cannot_go_on() const;

  /// The measurements up to now, judged against the scenario's expectations. `unless_done` is the
  /// status to give if traffic is still going on. Its new findings also go to SystemC's report
  /// handler, as FindingReporter describes.
  Result result(Status unless_done = Status::kStopped) const;

  /// For a caller that shows the findings in its own way.
  void mute_reports() { reporter_.mute(); }

  /// During elaboration, adds the queues, credits and pause state of some ports to a SystemC trace
  /// file. `ports` is as in "leaf0", "leaf0:3" or "leaf0:spine1". Without `lanes`, it has those
  /// that the scenario names. Throws InputError.
  void trace_ports(sc_core::sc_trace_file* file, const std::string& ports, LaneMask lanes = 0) {
    trace_ports_as(name(), file, ports, lanes);
  }
  /// Likewise for every port of the fabric.
  friend void sc_trace(sc_core::sc_trace_file* file, Testbench& bench, const std::string& name);

  /// For a Verbs module. Throws InputError unless the host has Weft's own adapter.
  Hca& host(HostId host);
  const RunPlan& plan() const { return plan_; }
  const PartitionMap& partition_map() const { return partition_map_; }
  Network& network() { return *network_; }
  const Network& network() const { return *network_; }
  /// Throws InputError at another fidelity.
  PacketNetwork& packet_network() const;
  const FlowStatistics& statistics() const { return statistics_; }
  EventWheel& wheel() { return wheel_; }

 private:
  friend class LoneRun;

  void start_of_simulation() override { reporter_.report(plan_.findings); }

  void trace_ports_as(const std::string& prefix, sc_core::sc_trace_file* file,
                      const std::string& ports, LaneMask lanes);
  void explain(const NetworkSnapshot& snapshot, Result& result) const;
  void add_source_findings(Result& result) const;
  void warn_of_unmeasured(Result& result) const;

  std::vector<std::unique_ptr<Extension>> make_amending_extensions();
  void check_whether_over();
  void tell_of(const Flow& flow);

  RunPlan plan_;
  std::vector<std::unique_ptr<Extension>> extensions_{make_amending_extensions()};
  PartitionMap partition_map_;
  EventWheel wheel_{"wheel"};
  FlowStatistics statistics_;
  std::unique_ptr<TrafficRun> traffic_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<StallWatch> stall_watch_;
  std::unique_ptr<TraceMirror> mirror_;  ///< null unless something is traced
  mutable FindingReporter reporter_;
  std::vector<std::function<void(const Flow&)>> callbacks_;
  std::vector<std::function<void(const Flow&)>> start_callbacks_;
  sc_core::sc_event flow_finished_;
  bool was_over_ = false;  ///< at the last checkpoint, and nothing has been posted since
};

/// Runs a testbench that is alone in the simulation to its end: until its traffic is done, its stop
/// time, a stall, or `carry_on` returning false. That is asked every few simulated microseconds.
Result run_alone(Testbench& bench, const std::function<bool()>& carry_on = {},
                 const std::vector<Probe*>& probes = {});

}  // namespace weft
