#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/harness/run_plan.hpp>

namespace weft {

/// Predicts the traffic that a plan's sources will send before the stop time, without running them.
class TrafficForecast {
 public:
  /// The plan must outlive the forecast.
  explicit TrafficForecast(const RunPlan& plan);

  /// The sources that cannot predict their traffic. They are left out of the forecast.
  const Names& unknown_sources() const { return unknown_sources_; }
  /// The payload that all hosts will send.
  double payload_bytes() const;
  /// Returns, for each host, the bytes that it will send and receive.
  std::vector<double> host_loads() const;
  /// The maximum, over the hosts, of the messages that a host lists with a destination each.
  double max_listed_messages() const;

  /// Calls `note` for each demand. A demand is scaled down if its hosts' links cannot carry it
  /// before the stop time.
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

/// A rough estimate of the CPU time and memory that a run will need. docs/reference/performance.md
/// gives the method and its error.
struct RunEstimate {
  explicit RunEstimate(const RunPlan& plan);

  /// Returns the part of `peak_bytes` that the devices allocate when they are built.
  static double device_bytes(const Topology& topology);

  /// The number of times that a data packet crosses a link.
  double data_hops = 0;
  double cpu_seconds = 0;  ///< on one thread
  double peak_bytes = 0;
  /// The parts of the run that the estimate leaves out, such as "traffic.mine" or "the RTL".
  std::vector<std::string> omissions;
  /// True if there is a stop time and some messages wait for others. Far fewer messages may then be
  /// sent.
  bool may_be_cut_short = false;
};

/// Measures a run's progress against the work that its plan predicts.
class RunGauge {
 public:
  explicit RunGauge(const RunPlan& plan);

  /// The number of flows in the whole run. Unset unless every source knows its own number.
  std::optional<std::int64_t> planned_flows() const { return planned_flows_; }
  /// Returns the fraction of the traffic that is done, or of the time until the stop if that is
  /// larger. It is 0 if neither is known.
  double fraction_done(Picoseconds now, std::int64_t finished_flows, Bytes delivered_bytes) const;

 private:
  Picoseconds stop_ps_;
  std::optional<std::int64_t> planned_flows_ = 0;
  // Work is counted in full packets. Work that cannot be predicted is not counted.
  double work_per_byte_ = 0;
  double work_per_flow_ = 0;
  double planned_work_ = 0;
};

}  // namespace weft
