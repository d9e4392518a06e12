#pragma once

#include <map>
#include <string>
#include <vector>

#include <weft/optimize/design_space.hpp>
#include <weft/optimize/front_search.hpp>
#include <weft/optimize/stored_runs.hpp>

namespace weft {

/// `weft optimize`: finds the Pareto front among the designs of a scenario that meet its
/// expectations.
class Optimization {
 public:
  static constexpr std::size_t kMaxObjectives = 3;

  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    Texts vary{};
    Texts minimize{};
    Texts maximize{};
    FrontSearch::Plan plan{};
  };

  struct Objective {
    std::string metric;
    bool is_maximized = false;
  };

  /// Throws InputError.
  explicit Optimization(Request request);

  /// A text that identifies the search. It does not depend on the number of runs, so a search can
  /// be resumed with more.
  std::string identity() const;

  /// Throws InputError or Interruption. After an Interruption, the results of the finished rounds
  /// remain.
  void run(StoredRuns& runs);
  bool is_finished() const { return is_finished_; }

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return scenario_; }
  const DesignSpace& space() const { return space_; }
  const std::vector<Objective>& objectives() const { return objectives_; }
  const FrontSearch& search() const { return search_; }

  /// The runs of the design with this index in `search().tried()`. The first has the search's seed,
  /// and the others have new seeds. A run that did not measure every objective has failed.
  const std::vector<Trial>& trials_of(std::size_t design) const { return trials_.at(design); }
  /// The seed of the run with this index in `trials_of`.
  std::int64_t seed_of(std::size_t run) const;
  /// Throws InputError if the design's values are not valid together.
  Scenario scenario_of(const Design& design, std::size_t run = 0) const;

 private:
  std::vector<Trial> run_round(const std::vector<Design>& designs,
                               const std::vector<FrontSearch::Run>& runs, StoredRuns& store) const;
  void check_measured(const std::vector<Trial>& trials) const;
  Observation observe(Trial& trial) const;

  Request request_;
  Scenario scenario_;
  DesignSpace space_;
  std::vector<Objective> objectives_;
  FrontSearch search_;
  std::map<std::size_t, std::vector<Trial>> trials_;
  bool is_finished_ = false;
};

}  // namespace weft
