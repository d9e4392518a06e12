#include <fstream>

#include <fmt/format.h>

#include <weft/runners/child_runs.hpp>
#include <weft/runners/fingerprint.hpp>
#include <weft/workloads/detail/chakra_trace.hpp>

namespace weft {
namespace {

namespace fs = std::filesystem;

/// Reads a piece at a time, since the file may be large.
std::size_t hash_of_bytes_in(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string piece(std::size_t{1} << 16, '\0');
  std::size_t hash = 0;
  while (file.read(piece.data(), static_cast<std::streamsize>(piece.size())).gcount() > 0)
    hash = 31 * hash + std::hash<std::string_view>()({piece.data(), std::size_t(file.gcount())});
  return hash;
}

}  // namespace

std::string hash_name(const std::string& text) {
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

std::size_t Fingerprints::hash_of_file(const std::string& path) {
  std::error_code missing;  // the run will report a missing file
  const auto modified = fs::last_write_time(path, missing);
  const auto [digest, is_new] = digests_.try_emplace(path);
  if (is_new || digest->second.modified != modified)
    digest->second = {modified, fs::is_regular_file(path, missing) ? hash_of_bytes_in(path) : 0};
  return digest->second.hash;
}

std::string Fingerprints::of(const Scenario& scenario, const std::string& resolved_toml) {
  std::string identity = fmt::format("{}{}", resolved_toml, hash_of_file(own_program()));
  for (const Settings::Resolved& entry : scenario.settings.resolved()) {
    if (entry.declaration->kind != ValueKind::kPath) continue;
    identity += fmt::format(" {}", hash_of_file(entry.text));
    if (entry.declaration->key != "traffic.*.file") continue;
    for (const auto& [rank, file] : chakra_files(entry.text))
      identity += fmt::format(" {}:{}", rank, hash_of_file(file));
  }
  return hash_name(identity);
}

std::string Fingerprints::of_file(const std::string& scenario_path) {
  std::string identity =
      fmt::format("{} {} ", hash_of_file(scenario_path), hash_of_file(own_program()));
  try {
    const Scenario scenario = Scenario::load(scenario_path);
    identity += of(scenario, scenario.resolved_toml());
  } catch (const InputError& error) {
    identity += error.what();
  }
  return hash_name(identity);
}

}  // namespace weft
