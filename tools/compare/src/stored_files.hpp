#pragma once

// Readers of what a run has stored. They throw InputError.

#include <string>

#include <weft/compare/stored_design.hpp>

namespace weft {

constexpr const char* kRestoreRemedy = "restore the file, or run the scenario again";

struct StoredSummary {
  std::string release;
  RunSummary summary;
};

/// Reads a summary.json. With `has_exit_status`, it reads a sweep's .result file, which has the
/// exit status on its first line.
StoredSummary read_summary(const std::string& path, bool has_exit_status = false);

/// Reads a resolved scenario, without its `format` key. The keys are not validated, so the scenario
/// may come from another program, and its input files need not exist.
StoredSettings read_settings(const std::string& path);

/// What `--set KEY=VALUE` would store: one key, or those of a table.
StoredSettings settings_assigned(const std::string& key, const std::string& value);

/// True if two texts mean the same for a key, as "1KiB" and "1024B" do.
bool is_same_value(const std::string& key, const std::string& one, const std::string& other);
bool are_same_settings(const StoredSettings& one, const StoredSettings& other);

}  // namespace weft
