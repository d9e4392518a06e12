#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/compare/setting_differences.hpp>
#include <weft/runners/scenario_keys.hpp>

#include "stored_files.hpp"

namespace weft {
namespace {

/// A design's stored settings, with this program's defaults for the keys that were not stored.
class KnownSettings {
 public:
  explicit KnownSettings(const StoredDesign& design) : design_(design) {
    if (!design.has_all_settings) return;
    for (const auto& [key, text] : design.settings) {
      // Skip keys that name an imported file. The imported values are stored under their own keys,
      // and the file may no longer exist.
      if (starts_with(key, "expect.") || Importers::has(key) || DependentImporters::has(key))
        continue;
      try {
        settings_.set(key, text);
      } catch (const InputError&) {
        continue;  // another program's key or value is compared as text
      }
    }
    for (const Settings::Resolved& entry : settings_.resolved()) {
      // For another release's design, two kinds of default are unknown. That release did not store
      // a default that an override may change. And if it stored no value for a cost key, it did not
      // use that key.
      const bool is_unknown = design.release != version() && (settings_.follows_override(entry) ||
                                                              starts_with(entry.key, "cost."));
      if (!is_unknown && !has_written(entry.key)) defaults_[entry.key] = entry.text;
    }
  }

  bool has_written(const std::string& key) const { return design_.settings.count(key) != 0; }

  /// True if the design's release may not have had the key. That release then behaved as the key's
  /// unconditional default does.
  bool may_predate(const std::string& key) const {
    return design_.release != version() && defaults_.count(key) != 0;
  }

  std::optional<std::string> value_of(const std::string& key) const {
    if (has_written(key)) return design_.settings.at(key);
    if (defaults_.count(key) == 0) return std::nullopt;
    return may_predate(key) ? declaration_of(key)->default_text : defaults_.at(key);
  }

  /// True if this program would give the key that value when it ran the design again.
  bool would_default_to(const std::string& key, const std::string& value) const {
    return may_predate(key) && is_same_value(key, defaults_.at(key), value);
  }

  /// True if a stored key was really chosen, and is not just a default that came with another
  /// choice.
  bool has_chosen(const std::string& key) const {
    const Declaration* declaration = declaration_of(key);
    if (declaration == nullptr || starts_with(key, "override.")) return true;
    if (!settings_.is_given(key)) return design_.settings.at(key) != declaration->default_text;
    // These three keys always count. Without them, a table that has only defaults would not show at
    // all.
    return declaration->key == "traffic.*.pattern" || declaration->key == "fault.*.kind" ||
           declaration->key == "rtl.*.block" || settings_.is_changed(key);
  }

  bool is_whole() const { return design_.has_all_settings; }

 private:
  const StoredDesign& design_;
  Settings settings_;
  StoredSettings defaults_;
};

enum class Likeness : std::uint8_t { kSame, kNewDefault, kDifferent };

/// Compares a key's value in two designs. `writer` must be a design that stored the key.
Likeness likeness_of(const std::string& key, const KnownSettings& writer,
                     const KnownSettings& other) {
  const std::string written = writer.value_of(key).value_or("");
  const auto value = other.value_of(key);
  if (!value) {
    return writer.is_whole() && other.is_whole() && writer.has_chosen(key) ? Likeness::kDifferent
                                                                           : Likeness::kSame;
  }
  if (is_same_value(key, written, *value)) return Likeness::kSame;
  return other.would_default_to(key, written) ? Likeness::kNewDefault : Likeness::kDifferent;
}

std::set<std::string> seed_set_of(const StoredDesign& design) {
  std::set<std::string> seeds;
  for (const StoredDesign::Run& run : design.runs) seeds.insert(run.seed);
  return seeds;
}

std::optional<SettingDifferences::Row> differing_seeds(const std::vector<StoredDesign>& designs) {
  SettingDifferences::Row row{"seed", {}};
  std::set<std::set<std::string>> different;
  for (const StoredDesign& design : designs) {
    const bool is_known = !design.runs.front().seed.empty();
    row.values.push_back(is_known ? std::optional(seeds_of(design)) : std::nullopt);
    if (is_known) different.insert(seed_set_of(design));
  }
  return different.size() > 1 ? std::optional(row) : std::nullopt;
}

auto rank_of_setting(const SettingDifferences::Row& row) {
  const Declaration* declaration = declaration_of(row.key);
  return std::tuple(row.follows, starts_with(row.key, row.follows ? "cost." : "expect."),
                    row.key.substr(row.key.rfind('.') + 1) != "preset",
                    declaration == nullptr || declaration->kind != ValueKind::kChoice);
}

}  // namespace

SettingDifferences::SettingDifferences(const std::vector<StoredDesign>& designs) {
  const std::vector<KnownSettings> all(designs.begin(), designs.end());
  std::set<std::string> keys;
  for (const StoredDesign& design : designs) {
    for (const auto& entry : design.settings) keys.insert(entry.first);
  }
  for (const std::string& key : keys) {
    const KnownSettings& writer = *std::find_if(
        all.begin(), all.end(), [&](const KnownSettings& each) { return each.has_written(key); });
    Likeness likeness = Likeness::kSame;
    for (const KnownSettings& other : all)
      likeness = std::max(likeness, likeness_of(key, writer, other));
    if (likeness == Likeness::kSame) continue;
    const bool is_new = likeness == Likeness::kNewDefault;
    Row& row = (is_new ? new_defaults : differing).emplace_back(Row{key, {}});
    for (const KnownSettings& each : all)
      row.values.push_back(is_new && each.may_predate(key) ? std::nullopt : each.value_of(key));
    row.follows = std::none_of(all.begin(), all.end(), [&](const KnownSettings& each) {
      return each.has_written(key) && each.has_chosen(key);
    });
  }
  if (const auto seeds = differing_seeds(designs)) differing.push_back(*seeds);
  std::stable_sort(differing.begin(), differing.end(), [](const Row& a, const Row& b) {
    return rank_of_setting(a) < rank_of_setting(b);
  });
}

std::string seeds_of(const StoredDesign& design) {
  Texts seeds;
  for (const StoredDesign::Run& run : design.runs) seeds.push_back(run.seed);
  if (seeds.size() > 5) seeds = {seeds[0], seeds[1], "...", seeds.back()};
  return fmt::format("{}", fmt::join(seeds, ", "));
}

}  // namespace weft
