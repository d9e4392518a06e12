#pragma once

#include <optional>
#include <set>
#include <string>

#include <weft/runners/child_runs.hpp>

namespace weft {

/// Stores the results of runs on other machines, as files. NAME.result holds a run that ended by
/// itself. NAME.failed holds the last attempt at a run that is worth retrying. Several processes
/// may use one store at once.
class ChildRunStore {
 public:
  explicit ChildRunStore(const std::string& folder) : folder_(folder + "/") {}

  /// Throws InputError.
  void keep(const std::string& name, const ChildRun& run) const;

  std::set<std::string> finished_names() const;

  /// Unset if the run has no result, or its file is damaged.
  std::optional<ChildRun> result_of(const std::string& name) const;

  /// The last failed attempt, if there is one. Its file is removed, so that it is not mistaken for
  /// a later attempt.
  std::optional<ChildRun> take_failed_try(const std::string& name) const;

 private:
  std::string folder_;
};

}  // namespace weft
