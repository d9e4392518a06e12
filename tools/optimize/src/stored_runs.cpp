#include <filesystem>
#include <map>

#include <weft/optimize/stored_runs.hpp>
#include <weft/sweep/slurm.hpp>

namespace weft {

StoredRuns::StoredRuns(const std::string& folder, Place place)
    : folder_(folder),
      place_(std::move(place)),
      store_(folder),
      earlier_names_(store_.finished_names()) {
  store_.remove_abandoned();
}

std::vector<Trial> StoredRuns::run(const std::vector<Scenario>& scenarios) {
  Texts names;
  std::set<std::string> left;
  for (const Scenario& scenario : scenarios) left.insert(names.emplace_back(store_.add(scenario)));
  std::map<std::string, Trial> ended;
  const auto record = [&](const std::string& name, const Trial& trial) {
    if (trial.exit_status == kExitInterrupted) return;
    left.erase(name);
    ended.emplace(name, trial);
    ++done_;
  };
  const auto names_left = [&] { return Texts(left.begin(), left.end()); };
  const auto gather = [&] {
    for (const std::string& name : names_left()) {
      if (const auto trial = store_.result_of(name)) record(name, *trial);
    }
  };
  gather();
  for (const auto& entry : ended) resumed_ += earlier_names_.erase(entry.first);

  if (!place_.slurm) {
    const Texts started = names_left();
    store_.run(
        started, place_.jobs, [&](std::size_t i, const Trial& trial) { record(started[i], trial); },
        place_.carry_on);
  } else if (const auto lost = run_job_arrays(points_work(folder_, names_left, gather),
                                              *place_.slurm, place_.carry_on)) {
    for (const auto& [name, log] : *lost)
      record(name, Trial::from({ChildRun::kLost, "",
                                "its Slurm task ended twice without a result; " + log}));
  }
  if (!left.empty() || !place_.carry_on()) throw Interruption{};

  std::vector<Trial> trials;
  for (const std::string& name : names) trials.push_back(ended.at(name));
  return trials;
}

}  // namespace weft
