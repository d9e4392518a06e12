#include "stored_files.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <toml++/toml.h>

#include <weft/base/detail/nesting.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/runners/scenario_keys.hpp>

namespace weft {
namespace {

std::string stored_text(const std::string& path, Notation notation) {
  try {
    std::string text = read_text_file(path, 256);
    check_nesting(path, text, notation);
    return text;
  } catch (const ValueError& error) {
    throw error.at({});
  }
}

void check_format(const std::string& path, std::int64_t format) {
  if (format <= kFormatVersion) return;
  throw InputError(
      {path}, fmt::format("it has format {}, and this program reads {}", format, kFormatVersion),
      "use the later release of Weft that wrote it");
}

std::string plain_text(const toml::node& node) {
  if (const toml::array* list = node.as_array()) {
    std::vector<std::string> items;
    for (const toml::node& item : *list) items.push_back(plain_text(item));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  if (node.is_integer()) return std::to_string(node.value_or(std::int64_t{0}));
  if (node.is_floating_point()) return fmt::format("{}", node.value_or(0.0));
  return node.is_boolean() ? fmt::format("{}", node.value_or(false)) : node.value_or(std::string());
}

void flatten(const std::string& key, const toml::node& node, StoredSettings& settings) {
  const std::string prefix = key.empty() ? "" : key + ".";
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, child] : *table)
      flatten(prefix + std::string(name.str()), child, settings);
  } else if (node.is_array_of_tables()) {
    std::size_t place = 0;
    for (const toml::node& child : *node.as_array())
      flatten(prefix + std::to_string(place++), child, settings);
  } else {
    settings[key] = plain_text(node);
  }
}

}  // namespace

StoredSummary read_summary(const std::string& path, bool has_exit_status) {
  std::string text = stored_text(path, Notation::kJson);
  if (has_exit_status) text.erase(0, text.find('\n'));
  try {
    const auto json = nlohmann::json::parse(text);
    check_format(path, json.at("format").get<std::int64_t>());
    if (const auto summary = RunSummary::parse(text))
      return {json.at("version").get<std::string>(), *summary};
  } catch (const nlohmann::json::parse_error& error) {
    const std::string_view before = std::string_view(text).substr(0, error.byte);
    throw InputError({path, 1 + static_cast<int>(std::count(before.begin(), before.end(), '\n'))},
                     "this is not valid JSON, or is cut short", kRestoreRemedy);
  } catch (const nlohmann::json::exception&) {  // a member is missing, which is reported below
  }
  throw InputError({path},
                   "this is not a run's summary, with a format, version, status, metrics, "
                   "failures and findings",
                   kRestoreRemedy);
}

StoredSettings read_settings(const std::string& path) {
  StoredSettings settings;
  try {
    const toml::table document = toml::parse(stored_text(path, Notation::kToml));
    check_format(path, document["format"].value_or(std::int64_t{0}));
    flatten("", document, settings);
  } catch (const toml::parse_error& error) {
    throw InputError({path, static_cast<int>(error.source().begin.line)},
                     "this is not valid TOML: " + std::string(error.description()), kRestoreRemedy);
  }
  if (settings.erase("format") == 0 || settings.count("seed") == 0) {
    throw InputError({path}, "this is not a run's resolved scenario, with a format and a seed",
                     kRestoreRemedy);
  }
  return settings;
}

StoredSettings settings_assigned(const std::string& key, const std::string& value) {
  check_nesting(key, value, Notation::kToml);
  StoredSettings settings;
  try {
    flatten(key, *toml::parse("value = " + value).get("value"), settings);
  } catch (const toml::parse_error&) {
    settings[key] = value;  // --set takes a word or a quantity without quotes
  }
  return settings;
}

bool is_same_value(const std::string& key, const std::string& one, const std::string& other) {
  if (one == other) return true;
  const Declaration* declaration = declaration_of(key);
  if (declaration == nullptr) return false;
  const auto meaning_of = [&](const std::string& text) {
    const std::string normal = declaration->normalise(text);
    return declaration->is_word(normal) ? Value(normal) : declaration->parse(normal);
  };
  try {
    return meaning_of(one) == meaning_of(other);
  } catch (const ValueError&) {
    return false;  // one is a value that only another program takes
  }
}

bool are_same_settings(const StoredSettings& one, const StoredSettings& other) {
  return std::equal(one.begin(), one.end(), other.begin(), other.end(),
                    [](const auto& a, const auto& b) {
                      return a.first == b.first && is_same_value(a.first, a.second, b.second);
                    });
}

}  // namespace weft
