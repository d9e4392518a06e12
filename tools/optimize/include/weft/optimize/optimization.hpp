#pragma once

#include <map>
#include <string>
#include <vector>

#include <weft/optimize/design_space.hpp>
#include <weft/optimize/front_search.hpp>
#include <weft/optimize/stored_runs.hpp>

namespace weft {

/// The designs of a scenario that meet its expectations, and that no other beats: `weft optimize`.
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

  /// Differs between searches, but not with how many runs one may make.
  std::string identity() const;

  /// Throws InputError, or Interruption, which leaves the rounds that have ended.
  void run(StoredRuns& runs);
  bool is_finished() const { return is_finished_; }

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return scenario_; }
  const DesignSpace& space() const { return space_; }
  const std::vector<Objective>& objectives() const { return objectives_; }
  const FrontSearch& search() const { return search_; }

  /// A design's runs, by its place in the search: that on the search's seed, and then those on
  /// fresh ones. One that lacks an objective has failed.
  const std::vector<Trial>& trials_of(std::size_t design) const { return trials_.at(design); }
  /// The seed of the run at that place.
  std::int64_t seed_of(std::size_t run) const;
  /// Throws InputError if the values do not go together.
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
