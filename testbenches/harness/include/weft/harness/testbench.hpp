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

/// The SystemC module that simulates a scenario: its fabric, its traffic and its measurements.
///
/// `weft run` is this class and `run_alone`. In your own `sc_main`, you can put it beside your own
/// modules, post messages from any process, and call `sc_start` as you like.
class Testbench final : public sc_core::sc_module, public ReleasedMembers<Testbench> {
 public:
  /// Builds a scenario or a plan. Throws InputError.
  Testbench(const sc_core::sc_module_name& name, const Scenario& scenario)
      : Testbench(name, RunPlan(scenario)) {}
  Testbench(const sc_core::sc_module_name& name, RunPlan plan);
  ~Testbench() override;

  /// Starts a message now, or at its `start_ps` if that is later. Its metrics have the prefix
  /// "traffic.SOURCE.", where SOURCE is `source`. Throws InputError if the fabric cannot carry the
  /// message.
  void post(Message message, const std::string& source = "user");

  /// Adds a callback for each flow that completes or fails. The callback may call `post`. It runs
  /// on the kernel's thread. With several partitions, it may be late by up to a link's latency.
  void on_flow_finished(std::function<void(const Flow&)> callback) {
    callbacks_.push_back(std::move(callback));
  }

  /// Adds a callback for each flow that starts. The rules of `on_flow_finished` apply.
  void on_flow_started(std::function<void(const Flow&)> callback) {
    start_callbacks_.push_back(std::move(callback));
  }

  /// Returns an event that is notified in the delta cycle after a flow finishes.
  const sc_core::sc_event& flow_finished_event() const { return flow_finished_; }

  /// True if every message so far has finished and been written to its receiver, and no message is
  /// still to start.
  bool is_done() const;
  /// Returns the flows that have started and not finished, in the order in which they were posted.
  std::vector<Flow> unfinished_flows() const;

  /// True if packets wait for each other for ever. If the testbench detects this under your own
  /// `sc_start`, it reports the stall and calls `sc_pause`.
  bool has_stalled() const;
  /// True if RTL on which the fabric depends has failed.
  bool cannot_go_on() const;

  /// Returns the measurements so far, checked against the scenario's expectations. If the traffic
  /// has not finished, the result's status is `unless_done`. New findings also go to SystemC's
  /// report handler, as FindingReporter describes.
  Result result(Status unless_done = Status::kStopped) const;

  /// Stops findings from going to SystemC's report handler, for a caller that shows them itself.
  void mute_reports() { reporter_.mute(); }

  /// Adds the queues, credits and pause state of some ports to a SystemC trace file. Call it during
  /// elaboration. `ports` has the form "leaf0", "leaf0:3" or "leaf0:spine1". If `lanes` is 0, the
  /// lanes that the scenario uses are traced. Throws InputError.
  void trace_ports(sc_core::sc_trace_file* file, const std::string& ports, LaneMask lanes = 0) {
    trace_ports_as(name(), file, ports, lanes);
  }
  /// Traces every port of the fabric, as `trace_ports` does.
  friend void sc_trace(sc_core::sc_trace_file* file, Testbench& bench, const std::string& name);

  /// Returns a host's adapter, for example to bind a Verbs module to it. Throws InputError unless
  /// the host has Weft's own adapter.
  Hca& host(HostId host);
  const RunPlan& plan() const { return plan_; }
  const PartitionMap& partition_map() const { return partition_map_; }
  Network& network() { return *network_; }
  const Network& network() const { return *network_; }
  /// Returns the packet-level network. Throws InputError if the scenario has another `fidelity`.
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
  void notify_flow(const Flow& flow);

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
  bool was_over_ = false;  ///< the traffic was done at the last checkpoint, with no post since
};

/// Runs a testbench that is alone in the simulation, and returns its result.
///
/// The run ends when the traffic is done, at the stop time, at a stall, or when `carry_on` returns
/// false. `carry_on` is called every few simulated microseconds.
Result run_alone(Testbench& bench, const std::function<bool()>& carry_on = {},
                 const std::vector<Probe*>& probes = {});

}  // namespace weft
