#include "examples_command.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/harness/result.hpp>

#include "shipped_files.hpp"
#include "terminal.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

std::string path_of(const std::string& name) {
  const std::vector<std::string> names = shipped_scenario_names();
  for (const std::string& known : names) {
    if (name == known || name == known + ".toml") return known + ".toml";
  }
  const auto guess = nearest(name, names);
  throw InputError({}, "no shipped scenario is named " + excerpt(name),
                   guess ? "did you mean " + *guess + "?" : "`weft examples` lists them");
}

std::string list_scenarios() {
  const std::vector<std::string> names = shipped_scenario_names();
  std::size_t indent = 0;
  for (const std::string& name : names) indent = std::max(indent, name.size() + 2);
  std::string text;
  for (const std::string& name : names)
    text += fmt::format("{:<{}}{}\n", name, indent, shipped_scenario_description(name));
  return text + "\n`weft examples NAME` prints one, and `--out DIR` copies it, or all of them.\n";
}

/// True if the scenario has the file's path, relative to itself, in quotes.
bool refers_to(const std::string& scenario, const std::string& file) {
  const std::string relative =
      (fs::path("/") / file).lexically_relative((fs::path("/") / scenario).parent_path());
  const std::string_view text = shipped_files().at(scenario);
  return text.find('"' + relative + '"') != std::string_view::npos ||
         text.find('\'' + relative + '\'') != std::string_view::npos;
}

/// True if the file is there already, as shipped. Throws InputError if anything else is.
bool is_in_place(const std::string& path, std::string_view text) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(path, error))) return false;
  if (fs::file_size(path, error) == text.size()) {
    std::ifstream file(path, std::ios::binary);
    if (std::string(std::istreambuf_iterator<char>(file), {}) == text) return true;
  }
  throw InputError({path}, "this differs from the shipped file, so nothing was copied",
                   "move it away, or choose another folder");
}

/// Copies one scenario and its inputs, or everything. Returns a line for each file.
std::string copy_files(const std::optional<std::string>& scenario, OutputFolder folder) {
  std::string lines;
  std::vector<std::string> missing;
  for (const auto& [path, text] : shipped_files()) {
    if (scenario && path != *scenario && !refers_to(*scenario, path)) continue;
    const bool is_there = is_in_place(folder.path_of(path), text);
    if (!is_there) missing.push_back(path);
    lines += folder.path_of(path) + (is_there ? " (already there)\n" : "\n");
  }
  for (const std::string& path : missing) folder.add(path).write(shipped_files().at(path));
  folder.commit();
  return lines;
}

}  // namespace

std::vector<std::string> shipped_scenario_names() {
  std::vector<std::string> names;
  for (const auto& [path, text] : shipped_files()) {
    if (fs::path(path).extension() == ".toml") names.push_back(fs::path(path).replace_extension());
  }
  return names;
}

std::string_view shipped_scenario_description(const std::string& name) {
  const std::string_view text = shipped_files().at(name + ".toml");
  return starts_with(text, "#") ? trim(text.substr(1, text.find('\n') - 1)) : "";
}

int examples_command(const std::optional<std::string>& name,
                     const std::optional<std::string>& out_folder) {
  const auto scenario = name ? std::optional(path_of(*name)) : std::nullopt;
  if (out_folder) {
    print(copy_files(scenario, OutputFolder(*out_folder)));
  } else {
    print(scenario ? std::string(shipped_files().at(*scenario)) : list_scenarios());
  }
  return kExitPassed;
}

}  // namespace weft
