#include <algorithm>
#include <cctype>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/harness/scenario.hpp>

#include "file_url.hpp"

namespace weft {
namespace {

std::string toml_string(const std::string& text) {
  std::string out = "\"";
  for (const char letter : text) {
    if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      out += fmt::format("\\u{:04x}", static_cast<int>(letter));
    } else {
      if (letter == '"' || letter == '\\') out += '\\';
      out += letter;
    }
  }
  return out + '"';
}

std::string toml_path(const std::string& dotted) {
  std::vector<std::string> parts = split(dotted, '.');
  for (std::string& part : parts) {
    const bool is_bare =
        !part.empty() && std::all_of(part.begin(), part.end(), [](unsigned char c) {
          return std::isalnum(c) != 0 || c == '_' || c == '-';
        });
    if (!is_bare) part = toml_string(part);
  }
  return fmt::format("{}", fmt::join(parts, "."));
}

std::string toml_value(const Settings::Resolved& entry) {
  const ValueKind kind = entry.declaration->kind;
  if (kind == ValueKind::kPath) return toml_string(path_as_text(entry.text));
  const bool is_native = kind == ValueKind::kInteger || kind == ValueKind::kReal ||
                         kind == ValueKind::kFlag || kind == ValueKind::kIntegerList;
  return is_native && !entry.declaration->is_word(entry.text) ? entry.text
                                                              : toml_string(entry.text);
}

std::string toml_bounds(const Expectation& expectation) {
  if (expectation.min == expectation.max) return fmt::format("{}", *expectation.min);
  std::vector<std::string> bounds;
  if (expectation.min) bounds.push_back(fmt::format("min = {}", *expectation.min));
  if (expectation.max) bounds.push_back(fmt::format("max = {}", *expectation.max));
  return fmt::format("{{ {} }}", fmt::join(bounds, ", "));
}

constexpr std::int64_t kNotInList = -1;
/// The lines of each table, by its name and its index in a list of tables.
using TomlTables = std::map<std::pair<std::string, std::int64_t>, std::string>;

/// Turns each list of tables into a key of its parent table, with one inline table per line.
void put_lists_inline(TomlTables& tables) {
  std::map<std::string, std::string> lists;
  for (auto entry = tables.begin(); entry != tables.end();) {
    if (entry->first.second == kNotInList) {
      ++entry;
      continue;
    }
    lists[entry->first.first] +=
        fmt::format("  {{ {} }},\n", fmt::join(split(trim(entry->second), '\n'), ", "));
    entry = tables.erase(entry);
  }
  for (const auto& [name, entries] : lists) {
    const std::size_t dot = name.rfind('.');
    tables[{dot == std::string::npos ? "" : name.substr(0, dot), kNotInList}] +=
        fmt::format("{} = [\n{}]\n", toml_path(name.substr(dot + 1)), entries);
  }
}

/// Writes a scenario as TOML. A named table is written even if it has no key, since its name alone
/// makes it exist.
std::string toml_of(const Scenario& scenario, bool has_defaults) {
  const auto& [settings, expectations, expected_status, path] = scenario;
  TomlTables tables;
  for (const Settings::Resolved& entry : settings.resolved()) {
    std::vector<std::string> parts = split(entry.key, '.');
    const std::string setting = fmt::format("{} = {}", toml_path(parts.back()), toml_value(entry));
    const std::string line = settings.follows_override(entry)
                                 ? "# " + setting + ", unless an override changes its default\n"
                                 : setting + "\n";
    parts.pop_back();
    std::int64_t place = kNotInList;
    if (entry.declaration->is_in_list()) {
      place = parse_integer(parts.back());
      parts.pop_back();
    }
    const bool is_written =
        has_defaults || settings.is_given(entry.key) || starts_with(entry.key, "override.");
    const std::string& declared = entry.declaration->key;
    if (is_written || declared.rfind("*.") == declared.rfind('.') - 1)
      tables[{fmt::format("{}", fmt::join(parts, ".")), place}] += is_written ? line : "";
  }

  if (!has_defaults) put_lists_inline(tables);

  std::string text;
  for (const auto& [table, lines] : tables) {
    if (table.second != kNotInList) {
      text += "\n[[" + toml_path(table.first) + "]]\n";
    } else if (!table.first.empty()) {
      text += "\n[" + toml_path(table.first) + "]\n";
    }
    text += lines;
  }
  if (expected_status || !expectations.empty()) text += "\n[expect]\n";
  if (expected_status) text += "status = " + toml_string(*expected_status) + "\n";
  for (const Expectation& expectation : expectations) {
    text += toml_string(expectation.metric) + " = " + toml_bounds(expectation) + "\n";
  }
  return text;
}

}  // namespace

std::string Scenario::resolved_toml() const { return toml_of(*this, true); }

std::string Scenario::given_toml() const { return toml_of(*this, false); }

}  // namespace weft
