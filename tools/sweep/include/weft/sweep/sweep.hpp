#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <weft/runners/grid.hpp>
#include <weft/sweep/point_store.hpp>

namespace weft {

/// `weft sweep`: runs a scenario at every point of a grid, with one or more seeds.
class Sweep {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    std::vector<std::string> vary{};   ///< "KEY=V1,V2,..."
    std::optional<int> seeds{};        ///< counted up from the scenario's seed
    std::vector<std::string> plots{};  ///< metrics
    std::string folder{};
  };

  /// The parts of a Trial that the tables need. There may be a million outcomes, so the Sweep
  /// stores the names of metrics and the findings only once.
  struct Outcome {
    int exit_status = kExitInterrupted;
    std::string status = "pending";
    std::string failure{};
    std::string bottleneck{};
    std::vector<double> values{};            ///< by `columns`, with NaN for what was not measured
    std::vector<const Finding*> findings{};  ///< its warnings, stalls and caveats on hardware cost

    bool passed() const { return exit_status == kExitPassed; }
    std::optional<double> value_in(std::size_t column) const;
  };

  /// One row of results.csv.
  struct Run {
    std::size_t point = 0;
    std::string seed;
    /// the name in the store; empty if the run was refused before it was stored
    std::string name{};
    std::optional<Outcome> outcome{};
  };

  /// Is called as the sweep makes progress. Returning false stops the sweep.
  using CarryOn = std::function<bool()>;

  /// Is called with the number of runs that have been prepared so far.
  using OnPrepared = std::function<void(std::size_t done, std::size_t total)>;

  /// Prepares the runs, and reuses any results that the folder already has for them. Throws
  /// InputError.
  explicit Sweep(Request request, const OnPrepared& on_prepared = {});

  /// Runs what is left on this machine.
  void run(int jobs, const CarryOn& carry_on);

  /// Looks for results that other processes have stored.
  void gather();
  /// Marks the remaining runs as having died for this reason.
  void give_up(const std::string& reason);

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return scenario_; }
  const Grid& grid() const { return grid_; }
  const std::vector<std::string>& seeds() const { return seeds_; }
  /// In grid order, with the seed changing fastest.
  const std::vector<Run>& runs() const { return runs_; }

  /// The metrics that any run has measured, each with its index in an Outcome's values.
  const std::map<std::string, std::size_t>& columns() const { return columns_; }

  std::size_t count_done() const { return done_; }
  /// How many results the folder had at the start.
  std::size_t count_resumed() const { return resumed_; }
  /// The names of the runs that have no result. A name that several runs share is listed once.
  std::vector<std::string> names_left() const;

  int exit_status() const;

 private:
  void choose_seeds(const Scenario& file);
  void check_plot(const std::string& metric) const;
  void prepare(std::size_t point, const std::string& seed);
  Outcome outcome_from(const Trial& trial);
  void record(const std::string& name, const Trial& trial);

  Request request_;
  Scenario scenario_;
  Grid grid_;
  std::vector<std::string> seeds_;
  PointStore store_;
  std::vector<Run> runs_;
  std::multimap<std::string, std::size_t> runs_named_;
  std::map<std::string, std::size_t> columns_;
  std::map<Texts, Finding> findings_;
  std::size_t done_ = 0;
  std::size_t resumed_ = 0;
};

}  // namespace weft
