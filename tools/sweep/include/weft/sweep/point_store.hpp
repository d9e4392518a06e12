#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <weft/harness/scenario.hpp>
#include <weft/runners/fingerprint.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// A sweep's runs on disk: for each, points/NAME.toml, and points/NAME.result once it has ended.
///
/// NAME is a hash of everything that decides the result: the resolved scenario, the files that it
/// reads, and the program. So any sweep that needs exactly that run finds its result, and no other
/// sweep does. Several processes may use one store at once. All its functions report errors as
/// InputError.
class PointStore {
 public:
  explicit PointStore(const std::string& sweep_folder);

  /// Stores a scenario, and returns the name of its run.
  std::string add(const Scenario& scenario);

  /// Runs scenarios that have been added, and stores each result as it arrives. A run that was
  /// interrupted or died is reported but not stored, so that it is run again next time.
  void run(const std::vector<std::string>& names, int jobs,
           const std::function<void(std::size_t index, const Trial&)>& report,
           const std::function<bool()>& carry_on);

  /// Removes what killed processes have left half written.
  void remove_abandoned() const;

  std::set<std::string> finished_names() const;
  /// Unset if the run has no result, or its file is damaged.
  std::optional<Trial> result_of(const std::string& name) const;

 private:
  bool is_still_named(const std::string& name);
  Trial keep(const std::string& name, ChildRun run);

  std::string folder_;
  Fingerprints fingerprints_;
};

}  // namespace weft
