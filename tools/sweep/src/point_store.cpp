#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/runners/result_files.hpp>
#include <weft/sweep/point_store.hpp>

namespace weft {
namespace {

/// Removes the stored scenario's path from an error message, so that the message is the same in
/// every folder.
std::string without_origin(const std::string& message, const std::string& path) {
  return starts_with(message, path) ? message.substr(message.find(": ", path.size()) + 2) : message;
}

}  // namespace

PointStore::PointStore(const std::string& sweep_folder)
    : folder_(OutputFolder(sweep_folder).path_of("points/")) {}

std::string PointStore::add(const Scenario& scenario) {
  const std::string toml = scenario.resolved_toml();
  std::string name = fingerprints_.of(scenario, toml);
  const std::string path = folder_ + name + ".toml";
  if (bytes_of(path) != toml) write_file(path, toml);
  return name;
}

void PointStore::run(const std::vector<std::string>& names, int jobs,
                     const std::function<void(std::size_t, const Trial&)>& report,
                     const std::function<bool()>& carry_on) {
  std::vector<Arguments> commands;
  commands.reserve(names.size());
  for (const std::string& name : names)
    commands.push_back(run_arguments(folder_ + name + ".toml", {}));
  run_children(
      commands, jobs,
      [&](std::size_t index, const ChildRun& child) { report(index, keep(names[index], child)); },
      carry_on);
}

bool PointStore::is_still_named(const std::string& name) {
  try {
    const Scenario scenario = Scenario::load(folder_ + name + ".toml");
    return fingerprints_.of(scenario, scenario.resolved_toml()) == name;
  } catch (const InputError&) {
    return true;  // the scenario lacks a key, so it is refused whatever its input files hold
  }
}

/// Stores a result: a line with the exit status, followed by the summary or the error message.
Trial PointStore::keep(const std::string& name, ChildRun run) {
  const std::string scenario_path = folder_ + name + ".toml";
  run.errors = without_origin(run.last_error(), scenario_path);
  Trial trial = Trial::from(run);
  if (!trial.is_final()) return trial;
  if (!is_still_named(name)) {
    throw InputError({}, "the program or an input file is not as it was when the sweep began",
                     "run it again; under Slurm, all nodes must see the same files");
  }
  write_file(
      folder_ + name + ".result",
      fmt::format("{}\n{}", run.exit_status, trial.was_refused() ? run.errors + "\n" : run.output));
  return trial;
}

void PointStore::remove_abandoned() const { OutputFolder(folder_).remove_abandoned("*"); }

std::set<std::string> PointStore::finished_names() const { return result_names_in(folder_); }

std::optional<Trial> PointStore::result_of(const std::string& name) const {
  const std::string text = bytes_of(folder_ + name + ".result");
  if (text.size() < 3 || text[1] != '\n' || text.back() != '\n') return std::nullopt;
  const Trial trial = Trial::from({text[0] - '0', text.substr(2), text.substr(2)});
  return trial.is_final() ? std::optional(trial) : std::nullopt;
}

}  // namespace weft
