#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/rtl_comparison/model_fit.hpp>
#include <weft/rtl_comparison/test_traffic.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

class CaseRuns;

/// `weft compare-rtl`: runs a scenario with its RTL and without it, and finds the model's keys that
/// best reproduce an RTL switch. It sees the RTL only through scenario keys and the metrics of
/// runs.
class RtlComparison {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    Assignments model_assignments{};  ///< applied only to the runs without RTL
    bool is_as_given = false;         ///< only the scenario's traffic, and no fit
    bool skips_fit = false;
    // These describe the test traffic. An empty member means the default.
    std::string device{};
    Texts loads{};
    Texts sizes{};
    std::optional<int> packets{};
  };

  /// A run that gave no figures, which ends the comparison.
  struct Failure {
    TrafficCase traffic;
    bool is_of_rtl = false;
    int exit_status = kExitFailed;
    std::string reason{};
    Scenario scenario{};  ///< with the scenario's own traffic, not `flows`
    std::optional<FlowList> flows{};

    /// A scenario that repeats the run, once `flows` has been written to that path.
    std::string toml(const std::string& flows_path) const;
  };

  /// The switch that takes the test traffic.
  struct TestedSwitch {
    std::string name;
    std::string table;  ///< the NAME of its [rtl.NAME] table
    NodeId node = 0;
    Hertz clock = 0;
    TestTraffic traffic;
  };

  /// Throws InputError.
  explicit RtlComparison(Request request);

  /// Throws Interruption or InputError.
  void run(Runner& runner);

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return with_rtl_; }
  const Findings& warnings() const { return warnings_; }
  const std::optional<TestedSwitch>& tested() const { return tested_; }
  double cycle_ns() const { return tested_ ? 1e9 / static_cast<double>(tested_->clock) : 0; }

  const std::optional<Failure>& failure() const { return failure_; }
  const std::vector<ComparedRow>& rows() const { return rows_; }
  bool has_tried_fit() const { return tested_ && !request_.skips_fit && !failure_; }
  /// The fitted keys, by their whole names. Empty if no change brings the model nearer.
  const SwitchKeys& fitted_keys() const { return fitted_keys_; }
  /// The scenario without RTL, and with the fitted keys.
  Scenario fitted_scenario() const { return model_with(fitted_keys_); }

  /// True if the model, with any fitted keys, is within the tolerances in a row.
  bool agrees(const ComparedRow& row) const;
  int exit_status() const;

 private:
  void choose_switch(const FabricPlan& plan);
  void choose_traffic(const FabricPlan& plan);
  void choose_fit_scopes(const FabricPlan& plan);

  SwitchKeys scoped(const SwitchKeys& keys) const;
  Scenario model_with(const SwitchKeys& whole_keys) const;
  Scenario for_row(const Scenario& scenario, std::size_t row) const;
  void set_flows(CaseRuns& runs, std::size_t row, FlowList flows);
  /// These return false after a failure.
  bool measure(CaseRuns& runs, std::size_t first_row, std::size_t end_row);
  bool keep_figures(const Trial& trial, const Scenario& scenario, std::size_t row,
                    RunFigures& figures);
  bool measure_test_traffic(CaseRuns& runs);
  void fit(CaseRuns& runs);

  Request request_;
  Scenario with_rtl_;
  Scenario model_;
  Findings warnings_;
  std::optional<TestedSwitch> tested_;
  Settings tested_settings_;  ///< the model's settings for the tested switch
  /// The override tables that get the fitted keys, with the device that each matches. Empty if the
  /// keys apply to the whole fabric.
  std::map<std::string, std::string> fit_overrides_;
  /// The idle rows come first, then the rows under load, and last the row for the scenario's
  /// traffic, if it has any.
  std::vector<ComparedRow> rows_;
  std::size_t idle_rows_ = 0;
  std::vector<std::pair<FlowList, std::string>> flows_;  ///< each test row's flows and their file
  SwitchKeys fitted_keys_;
  std::optional<Failure> failure_;
};

}  // namespace weft
