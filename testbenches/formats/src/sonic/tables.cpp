#include "tables.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/workloads/detail/json_file.hpp>

namespace weft {
namespace {

/// A note lists only this many names, since a table may have a row for each queue of each port.
constexpr std::size_t kMaxNamesShown = 6;

ValueError not_a_json_object(const std::string& part) {
  return {part + " is not a JSON object", R"(write { "TABLE": { "key": { "field": "value" } } })"};
}

SonicRow sonic_row_of(const nlohmann::json& fields) {
  SonicRow row;
  for (const auto& [field, value] : fields.items()) {
    const std::string text =
        lowercase(trim(value.is_string() ? value.get<std::string>() : value.dump()));
    std::vector<std::string> items = split(text, ',');
    for (std::string& item : items) {
      if (starts_with(trim(item), "[") && item.find('|') != std::string::npos && item.back() == ']')
        item = item.substr(item.find('|') + 1, item.size() - item.find('|') - 2);
    }
    row.set(lowercase(field), fmt::format("{}", fmt::join(items, ",")));
  }
  return row;
}

/// The keys and fields of a table that were not read, as quoted names.
struct UnreadParts {
  explicit UnreadParts(const SonicTable& table) {
    std::set<std::string> read_somewhere;
    for (const auto& [key, row] : table)
      read_somewhere.insert(row.read_fields().begin(), row.read_fields().end());
    for (const auto& [key, row] : table) {
      const std::vector<std::string> unread = row.unread_fields();
      if (!row.is_used() && !unread.empty()) keys.push_back(excerpt(key));
      for (const std::string& field : unread) {
        if (read_somewhere.count(field) == 0) {
          fields.insert(excerpt(field));
        } else if (row.is_used()) {
          fields.insert(excerpt(field) + " of some keys");
        }
      }
    }
  }

  /// Returns "" if everything was read.
  std::string text() const {
    std::vector<std::string> parts;
    if (!fields.empty())
      parts.push_back(
          fmt::format("field{} {}", fields.size() > 1 ? "s" : "", fmt::join(fields, ", ")));
    if (!keys.empty()) {
      std::vector<std::string> shown = keys;
      shown.resize(std::min(keys.size(), kMaxNamesShown));
      parts.push_back(fmt::format("key{} {}", keys.size() > 1 ? "s" : "", fmt::join(shown, ", ")));
      if (keys.size() > shown.size())
        parts.back() += fmt::format(" and {} more", keys.size() - shown.size());
    }
    return fmt::format("{}", fmt::join(parts, "; "));
  }

  std::set<std::string> fields;
  std::vector<std::string> keys;
};

}  // namespace

std::string SonicRow::read(const std::string& field) const {
  if (!has(field)) return "";
  read_.insert(field);
  return texts_.at(field);
}

std::int64_t SonicRow::number(const std::string& field, std::int64_t min, std::int64_t max) const {
  if (!has(field) && min <= 0) return 0;
  const std::string remedy =
      fmt::format("give {} as a whole number from {} to {}", field, min, max);
  try {
    if (const std::int64_t number = parse_integer(read(field)); number >= min && number <= max)
      return number;
  } catch (const ValueError&) {
    throw ValueError(fmt::format("{} is {}", field, excerpt(read(field))), remedy);
  }
  throw ValueError(field + " is out of range", remedy);
}

const SonicRow& row_of(const SonicTable& table, const std::string& key, const std::string& noun) {
  if (table.count(key) == 0)
    throw ValueError(fmt::format("the {} {} is not defined", noun, excerpt(key)),
                     "add it to the file");
  return table.at(key);
}

std::vector<std::string> SonicRow::unread_fields() const {
  std::vector<std::string> fields;
  for (const auto& [field, text] : texts_) {
    if (read_.count(field) == 0) fields.push_back(field);
  }
  return fields;
}

SonicFile::SonicFile(const std::string& path) {
  const nlohmann::json document = read_json_file(path, "; a .j2 template must be expanded first");
  if (!document.is_object()) throw not_a_json_object("the file");
  for (const auto& [name, keys] : document.items()) {
    Entry& entry = tables_[lowercase(name)];
    entry.name = name;
    if (!keys.is_object()) {
      entry.misshapen_part = name;
      continue;
    }
    for (const auto& [key, fields] : keys.items()) {
      if (fields.is_object()) {
        entry.rows[lowercase(key)] = sonic_row_of(fields);
      } else if (entry.misshapen_part.empty()) {
        entry.misshapen_part = entry.name + " " + excerpt(key);
      }
    }
  }
}

const SonicTable& SonicFile::table(const std::string& name) {
  Entry& entry = tables_[lowercase(name)];
  if (!entry.misshapen_part.empty()) throw not_a_json_object(entry.misshapen_part);
  entry.was_asked_for = true;
  return entry.rows;
}

std::vector<std::string> SonicFile::name_unused(
    const std::string& other_key, const std::vector<std::string>& other_tables) const {
  std::vector<std::string> sentences;
  std::vector<std::string> unused_tables;
  std::vector<std::string> tables_of_other;
  for (const auto& [lower_name, entry] : tables_) {
    const UnreadParts unread(entry.rows);
    const auto is_this = [&name = lower_name](const auto& other) {
      return lowercase(other) == name;
    };
    if (entry.was_asked_for) {
      if (const std::string parts = unread.text(); !parts.empty())
        sentences.push_back(fmt::format("not used in its {}: {}", entry.name, parts));
    } else if (std::any_of(other_tables.begin(), other_tables.end(), is_this)) {
      tables_of_other.push_back(entry.name);
    } else if (unread.fields.empty() || unread.fields.size() > kMaxNamesShown) {
      unused_tables.push_back(excerpt(entry.name));
    } else {
      unused_tables.push_back(
          fmt::format("{} ({})", excerpt(entry.name), fmt::join(unread.fields, ", ")));
    }
  }
  if (!unused_tables.empty())
    sentences.push_back(fmt::format("tables not used: {}", fmt::join(unused_tables, ", ")));
  if (!tables_of_other.empty())
    sentences.push_back(
        fmt::format("only {} reads its {}", other_key, fmt::join(tables_of_other, ", ")));
  return sentences;
}

}  // namespace weft
