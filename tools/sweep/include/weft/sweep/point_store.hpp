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
/// NAME is a hash of all that decides the result: the resolved scenario, the files that it reads
/// and the program. So a result is found again by any sweep that needs that very run, and by no
/// other. Several processes may use one store at once. Everything here throws InputError.
class PointStore {
 public:
  explicit PointStore(const std::string& sweep_folder);

  /// Returns the run's name.
  std::string add(const Scenario& scenario);

  /// Runs scenarios that have been added, and keeps each result as it comes. One that was
  /// interrupted or died is reported but not kept, so that it is run again next time.
  void run(const std::vector<std::string>& names, int jobs,
           const std::function<void(std::size_t index, const Trial&)>& report,
           const std::function<bool()>& carry_on);

  /// Removes what killed processes have left half written.
  void remove_abandoned() const;

  std::set<std::string> finished_names() const;
  /// Nothing if there is none, or it is damaged.
  std::optional<Trial> result_of(const std::string& name) const;

 private:
  bool is_still_named(const std::string& name);
  Trial keep(const std::string& name, ChildRun run);

  std::string folder_;
  Fingerprints fingerprints_;
};

}  // namespace weft
