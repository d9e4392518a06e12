#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <weft/runners/grid.hpp>
#include <weft/sizing/search_axis.hpp>

namespace weft {

/// `weft size`: finds the minimum value of a key at which a scenario's expectations hold in every
/// case.
///
/// This class works in steps of a SearchAxis. With --greatest the steps descend, so the lowest step
/// is the maximum value, and a higher step is a lower value.
class Sizing {
 public:
  struct Request {
    std::string scenario_path{};
    Assignments assignments{};
    std::string key{};
    std::vector<std::string> over{};  ///< "KEY=V1,V2,..."
    SearchAxis::Limits limits{};
  };

  /// One combination of the `over` values.
  struct Case {
    std::map<Step, Trial> trials{};
    std::optional<Step> lowest_pass{};
    std::optional<Step> relapse{};  ///< a higher step that fails again
  };

  /// Throws InputError.
  explicit Sizing(Request request);

  /// Throws InputError if every value is refused. After an Interruption, `cases()` has the trials
  /// so far.
  void search(Runner& runner);

  const Request& request() const { return request_; }
  const Scenario& scenario() const { return scenario_; }
  const Grid& grid() const { return grid_; }
  const SearchAxis& search_axis() const { return search_axis_; }
  const std::vector<Case>& cases() const { return cases_; }

  bool is_finished() const { return is_finished_; }
  /// The answer. Unset if no value that was tried passes in every case.
  std::optional<Step> lowest_pass() const { return lowest_pass_; }
  /// The lowest step from which every step that was tried passes in every case. It is above
  /// `lowest_pass()` if passing is not monotonic. It is unset if the highest step that ran fails.
  std::optional<Step> lowest_safe() const;
  /// The case that fails one step below `lowest_pass()`, or in which nothing passes.
  std::size_t worst_case() const { return worst_case_; }
  bool is_monotonic() const;

  /// The worst case's run at a step, if there has been one.
  const Trial* evidence_at(Step step) const;
  Arguments arguments_for(std::size_t which_case, Step step, const std::string& folder = "") const;

 private:
  using Wanted = std::vector<std::pair<std::size_t, Step>>;

  SearchAxis make_search_axis() const;
  Scenario scenario_of(std::size_t which_case) const;
  void run(const Wanted& wanted, Runner& runner);
  void search_each_case(Runner& runner);
  void confirm_lowest_safe(Runner& runner);
  void search_all_together(Step start, Runner& runner);

  Request request_;
  Scenario scenario_;
  Grid grid_;
  SearchAxis search_axis_;
  std::vector<Case> cases_;
  std::optional<Step> lowest_pass_;
  std::size_t worst_case_ = 0;
  bool is_finished_ = false;
};

}  // namespace weft
