#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include <weft/base/text.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/studies/point_store.hpp>

namespace weft {
namespace {

namespace fs = std::filesystem;

/// Empty if the file cannot be read.
std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

/// A message that points into the stored scenario would differ from folder to folder.
std::string without_origin(const std::string& message, const std::string& path) {
  return starts_with(message, path) ? message.substr(message.find(": ", path.size()) + 2) : message;
}

}  // namespace

PointStore::PointStore(const std::string& sweep_folder)
    : folder_(OutputFolder(sweep_folder).path_of("points/")) {}

std::size_t PointStore::hash_of_file(const std::string& path) {
  std::error_code missing;  // the run will say so
  const auto modified = fs::last_write_time(path, missing);
  const auto [digest, is_new] = digests_.try_emplace(path);
  if (is_new || digest->second.modified != modified) {
    const std::string bytes = fs::is_regular_file(path, missing) ? bytes_of(path) : "";
    digest->second = {modified, std::hash<std::string>()(bytes)};
  }
  return digest->second.hash;
}

std::string PointStore::name_of(const Scenario& scenario) {
  std::string identity = fmt::format("{}{}", scenario.resolved_toml(), hash_of_file(own_program()));
  for (const Settings::Resolved& entry : scenario.settings.resolved()) {
    if (entry.declaration->kind == ValueKind::kPath)
      identity += fmt::format(" {}", hash_of_file(entry.text));
  }
  return fmt::format("{:016x}", std::hash<std::string>()(identity));
}

void PointStore::add(const std::string& name, const Scenario& scenario) const {
  const std::string path = folder_ + name + ".toml";
  const std::string toml = scenario.resolved_toml();
  if (bytes_of(path) != toml) write_file(path, toml);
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

/// A result is the exit status on a line, and then the summary or the refusal.
Trial PointStore::keep(const std::string& name, ChildRun run) {
  const std::string scenario_path = folder_ + name + ".toml";
  run.errors = without_origin(run.last_error(), scenario_path);
  Trial trial = Trial::from(run);
  if (!trial.is_final()) return trial;
  if (!trial.was_refused() && name_of(Scenario::load(scenario_path)) != name) {
    throw InputError({}, "the program or an input file changed during the sweep",
                     "run the sweep again");
  }
  write_file(
      folder_ + name + ".result",
      fmt::format("{}\n{}", run.exit_status, trial.was_refused() ? run.errors + "\n" : run.output));
  return trial;
}

std::set<std::string> PointStore::finished_names() const {
  std::set<std::string> names;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, missing)) {
    if (entry.path().extension() == ".result") names.insert(entry.path().stem());
  }
  return names;
}

std::optional<Trial> PointStore::result_of(const std::string& name) const {
  const std::string text = bytes_of(folder_ + name + ".result");
  if (text.size() < 3 || text[1] != '\n' || text.back() != '\n') return std::nullopt;
  const Trial trial = Trial::from({text[0] - '0', text.substr(2), text.substr(2)});
  return trial.is_final() ? std::optional(trial) : std::nullopt;
}

}  // namespace weft
