#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/harness/run_plan.hpp>

namespace weft {

/// What a plan's traffic is expected to carry before its stop time.
class TrafficForecast {
 public:
  /// The plan must outlive it.
  explicit TrafficForecast(const RunPlan& plan);

  /// The sources that cannot say, and are left out.
  const Names& unknown_sources() const { return unknown_sources_; }
  double payload_bytes() const;
  /// By host: the bytes that it will send and receive.
  std::vector<double> host_loads() const;
  /// The most messages that one host has listed, each with its own destination.
  double max_listed_messages() const;

  /// Calls `note` for each demand, less what the hosts' links cannot carry in the time.
  void for_each(const DemandSink& note) const;

 private:
  struct Host {
    double sent_bytes = 0;
    double received_bytes = 0;
    double listed_messages = 0;
  };

  double share_that_fits(HostId host, double bytes) const;

  const RunPlan& plan_;
  Names unknown_sources_;
  std::vector<Host> hosts_;
  Picoseconds first_start_ps_ = kNever;
};

/// What a run will cost, roughly. docs/reference/performance.md gives the method, and how far out
/// it is.
struct RunEstimate {
  explicit RunEstimate(const RunPlan& plan);

  /// The part of `peak_bytes` that its devices take as they are built.
  static double device_bytes(const Topology& topology);

  double data_hops = 0;
  double cpu_seconds = 0;  ///< on one thread
  double peak_bytes = 0;
  /// What is left out, such as "traffic.mine" or "the RTL".
  std::vector<std::string> omissions;
  /// There is a stop time, and some messages wait for others, so far fewer may be sent.
  bool may_be_cut_short = false;
};

/// How far a run has come, by the work that its plan foretells.
class RunGauge {
 public:
  explicit RunGauge(const RunPlan& plan);

  /// Unset unless every source knows its own.
  std::optional<std::int64_t> planned_flows() const { return planned_flows_; }
  /// Of the traffic, or of the time until the stop if that is more. 0 if neither is known.
  double fraction_done(Picoseconds now, std::int64_t finished_flows, Bytes delivered_bytes) const;

 private:
  Picoseconds stop_ps_;
  std::optional<std::int64_t> planned_flows_ = 0;
  // Work is in full packets. What cannot be foretold counts for nothing.
  double work_a_byte_ = 0;
  double work_a_flow_ = 0;
  double planned_work_ = 0;
};

}  // namespace weft
