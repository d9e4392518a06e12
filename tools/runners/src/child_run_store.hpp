#pragma once

#include <optional>
#include <set>
#include <string>

#include <weft/runners/child_runs.hpp>

namespace weft {

/// How runs on other machines ended, on disk: NAME.result for one that ended by itself, and
/// NAME.failed for the last try at one that is worth trying again. Several processes may use one
/// store at once.
class ChildRunStore {
 public:
  explicit ChildRunStore(const std::string& folder) : folder_(folder + "/") {}

  /// Throws InputError.
  void keep(const std::string& name, const ChildRun& run) const;

  std::set<std::string> finished_names() const;

  /// Nothing if there is none, or it is damaged.
  std::optional<ChildRun> result_of(const std::string& name) const;

  /// Likewise. It is removed, so that it is not taken for the end of a later try.
  std::optional<ChildRun> take_failed_try(const std::string& name) const;

 private:
  std::string folder_;
};

}  // namespace weft
