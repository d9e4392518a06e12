#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/base/settings.hpp>
#include <weft/harness/expectation.hpp>

namespace weft {

/// The version of the scenario and result formats.
constexpr int kFormatVersion = 1;

/// A fabric, its traffic, and what is expected of the run. Its functions throw InputError for bad
/// input.
struct Scenario {
  /// The `path` of a scenario that has no file, and is made only of assignments.
  static constexpr const char* kNoFile = "/dev/null";

  /// Reads a scenario from a TOML file.
  static Scenario load(const std::string& path);

  /// Reads a scenario from TOML text. Paths in the text are relative to the folder of `path`, and
  /// messages use `path` as the scenario's name.
  static Scenario parse(const std::string& toml, const std::string& path = "scenario");

  /// Applies "KEY=VALUE" assignments on top of the present settings, as `--set` does. Error
  /// messages name `flag` as the source.
  void override_with(const std::vector<std::string>& assignments,
                     const std::string& flag = "--set");

  /// Returns the scenario as TOML, with the value of every key that has an effect. Running that
  /// text repeats the result. A default that an [override] table may change is written only as a
  /// comment.
  std::string resolved_toml() const;

  /// Returns the scenario as TOML, with only the keys that were given and have an effect. The
  /// defaults of the other keys therefore still follow a later change.
  std::string given_toml() const;

  Settings settings;
  std::vector<Expectation> expectations{};
  std::optional<std::string> expected_status{};
  std::string path{};
};

/// Returns the key of a "KEY=VALUE" assignment, in the form in which a scenario reads it.
std::string key_of(const std::string& assignment);

}  // namespace weft
