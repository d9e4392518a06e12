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

/// A scenario run at every point of a grid, over seeds: `weft sweep`.
class Sweep {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    std::vector<std::string> vary{};   ///< "KEY=V1,V2,..."
    std::optional<int> seeds{};        ///< counted up from the scenario's
    std::vector<std::string> plots{};  ///< metrics
    std::string folder{};
  };

  /// What the tables need of a Trial. There may be a million, so names are kept once for all.
  struct Outcome {
    int exit_status = kExitInterrupted;
    std::string status = "pending";
    std::string failure{};
    std::string bottleneck{};
    std::vector<double> values{};            ///< by `columns`, with NaN for what was not measured
    std::vector<const Finding*> findings{};  ///< its warnings, stalls and doubts of cost

    bool passed() const { return exit_status == kExitPassed; }
    std::optional<double> value_in(std::size_t column) const;
  };

  /// One row of results.csv.
  struct Run {
    std::size_t point = 0;
    std::string seed;
    std::string name{};  ///< in the store; empty if it was refused before it got there
    std::optional<Outcome> outcome{};
  };

  /// Told of progress. False stops the sweep.
  using CarryOn = std::function<bool()>;

  /// Told how many of the runs have been made ready.
  using OnPrepared = std::function<void(std::size_t done, std::size_t total)>;

  /// Takes up whatever the folder already has of these very runs. Throws InputError.
  explicit Sweep(Request request, const OnPrepared& on_prepared = {});

  /// Runs what is left on this machine.
  void run(int jobs, const CarryOn& carry_on);

  /// Looks for results that other processes have stored.
  void gather();
  /// Marks the runs that are left as having died so.
  void give_up(const std::string& reason);

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return scenario_; }
  const Grid& grid() const { return grid_; }
  const std::vector<std::string>& seeds() const { return seeds_; }
  /// In grid order, with the seed changing fastest.
  const std::vector<Run>& runs() const { return runs_; }

  /// The metrics that some run has measured, with their places in an Outcome's values.
  const std::map<std::string, std::size_t>& columns() const { return columns_; }

  std::size_t count_done() const { return done_; }
  /// How many results the folder had at the start.
  std::size_t count_resumed() const { return resumed_; }
  /// Each once, though several runs may have the same.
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
