#pragma once

#include <functional>
#include <string>

#include <weft/analysis/flow_statistics.hpp>
#include <weft/harness/extension.hpp>
#include <weft/harness/probe.hpp>
#include <weft/harness/result.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/harness/traffic_driver.hpp>
#include <weft/network/fabric.hpp>

namespace weft {

/// A scenario, built: its fabric, its traffic and its measurements, as one module. `weft run` is
/// this class and `run_alone`. In your own `sc_main`, put it beside your own modules, post messages
/// from any process, and call `sc_start` as you like.
class Testbench final : public sc_core::sc_module, private FlowObserver, private Runtime {
 public:
  /// Throws InputError.
  Testbench(const sc_core::sc_module_name& name, const Scenario& scenario)
      : Testbench(name, RunPlan(scenario)) {}
  Testbench(const sc_core::sc_module_name& name, RunPlan plan);

  /// Starts a message now, or at its `start_ps` if that is later. Its statistics go under
  /// traffic.`source`. Throws InputError if the fabric cannot carry it.
  void post(Message message, const std::string& source = "user");

  /// Called for each flow as it completes or fails. The callback may post.
  void on_flow_finished(std::function<void(const Flow&)> callback) {
    callbacks_.push_back(std::move(callback));
  }

  /// Notified in the delta cycle after a flow finishes.
  const sc_core::sc_event& flow_finished_event() const { return flow_finished_; }

  /// True if every message so far has finished and landed, and none is still to start.
  bool is_done() const {
    return driver_.is_exhausted() && fabric_.unfinished_count() == 0 && fabric_.is_quiet();
  }

  /// True if RTL on which the fabric depends has failed.
  bool cannot_go_on() const;

  /// The measurements up to now, judged against the scenario's expectations. `unless_done` is the
  /// status to give if traffic is still going on.
  Result result(Status unless_done = Status::kStopped) const;

  /// For a Verbs module.
  Hca& host(HostId host) { return *fabric_.hosts().at(host); }

  const RunPlan& plan() const { return plan_; }
  Fabric& fabric() { return fabric_; }
  const Fabric& fabric() const { return fabric_; }
  const FlowStatistics& statistics() const { return statistics_; }
  EventWheel& wheel() { return wheel_; }

 private:
  void on_sent(const Message& message, Picoseconds now) override;
  void on_abandoned(const Flow& flow) override { statistics_.on_abandoned(flow); }
  void on_finished(const Flow& flow) override;
  void on_received(const Message& message, Picoseconds now) override;
  void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) override;

  Picoseconds now() const override { return wheel_.now(); }
  void start(const Message& message) override;
  void at(Picoseconds time, std::function<void()> call) override;
  void reserve_trees(TreeRequest request) override;
  void release_trees(TreeId tree) override { fabric_.aggregator().release(tree); }
  void count_checked(Bytes checked_bytes, Bytes wrong_bytes) override {
    fabric_.verifier().count(checked_bytes, wrong_bytes);
  }
  void note_end(SourceId group) override { statistics_.on_ended(group, now()); }

  void add_source_findings(Result& result) const;
  void warn_of_unmeasured(Result& result) const;

  RunPlan plan_;
  EventWheel wheel_{"wheel"};
  FlowStatistics statistics_;
  TrafficDriver driver_;
  Fabric fabric_;
  std::vector<std::unique_ptr<Extension>> extensions_{
      make_extensions(plan_.scenario.settings, plan_.fabric)};
  std::vector<std::function<void(const Flow&)>> callbacks_;
  sc_core::sc_event flow_finished_;
};

/// Runs a testbench that is alone in the simulation to its end: until its traffic is done, its stop
/// time, a stall, or `carry_on` returning false. That is asked every few simulated microseconds.
Result run_alone(Testbench& bench, const std::function<bool()>& carry_on = {},
                 const std::vector<Probe*>& probes = {});

}  // namespace weft
