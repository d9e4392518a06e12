#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/base/settings.hpp>
#include <weft/harness/expectation.hpp>

namespace weft {

/// The version of the scenario and result formats.
constexpr int kFormatVersion = 1;

/// A fabric, its traffic and what is expected of the run. Everything here throws InputError.
struct Scenario {
  /// The path of a scenario that is made of assignments alone.
  static constexpr const char* kNoFile = "/dev/null";

  static Scenario load(const std::string& path);

  /// Paths in the text are relative to the folder of `path`, which also names it in messages.
  static Scenario parse(const std::string& toml, const std::string& path = "scenario");

  /// Applies "KEY=VALUE" assignments over what is there, as `--set` does. Messages name `flag`.
  void override_with(const std::vector<std::string>& assignments,
                     const std::string& flag = "--set");

  /// The scenario with every key that has an effect resolved. Running it repeats the result. A
  /// default that an override may change is only a comment.
  std::string resolved_toml() const;

  /// Only the keys that were given and have an effect, so that defaults still follow a later
  /// change.
  std::string given_toml() const;

  Settings settings;
  std::vector<Expectation> expectations{};
  std::optional<std::string> expected_status{};
  std::string path{};
};

/// The key of "KEY=VALUE", as a scenario reads it.
std::string key_of(const std::string& assignment);

}  // namespace weft
