// The part of Settings that stores the given values, and looks up a key's value.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>

#include "key_pattern.hpp"
#include "unknown_key.hpp"

namespace weft {
namespace {

/// "link.rate" for "override.NAME.link.rate"; nothing for any other key.
std::optional<std::string> overridden_key(const std::string& key) {
  const std::vector<std::string> parts = split(key, '.');
  if (parts.size() < 3 || parts[0] != "override" || parts[2] == "match") return std::nullopt;
  return key.substr(parts[0].size() + parts[1].size() + 2);
}

template <class Map>
void erase_prefixed(Map& map, const std::string& prefix) {
  auto entry = map.lower_bound(prefix);
  while (entry != map.end() && starts_with(entry->first, prefix)) entry = map.erase(entry);
}

template <class Map>
Map without_overrides(const Map& map) {
  Map rest(map.begin(), map.lower_bound("override."));
  rest.insert(map.lower_bound("override/"), map.end());  // '/' is the character after '.'
  return rest;
}

}  // namespace

Settings& Settings::set(const std::string& key, const std::string& text, const Origin& origin) {
  const auto inner_key = overridden_key(key);
  const Declaration* declaration = find_declaration(inner_key.value_or(key));
  if (declaration == nullptr) {
    throw InputError(origin, "unknown key " + excerpt(key),
                     remedy_for_unknown(inner_key.value_or(key)));
  }
  try {
    (inner_key ? overrides_ : given_)[key] = {declaration->normalise(text), origin, layer_,
                                              declaration};
  } catch (const ValueError& cause) {
    throw cause.at(origin, key);
  }
  if (inner_key) overridden_keys_.insert(*inner_key);
  if (inner_key && declaration->kind == ValueKind::kChoice)
    choices_elsewhere_.emplace(*inner_key, overrides_.at(key).text);
  if (!inner_key) import_what_reads(key);
  const auto rival = given_.find(declaration->rival_key);
  if (!inner_key && rival != given_.end() && rival->second.layer < layer_) given_.erase(rival);
  for (auto dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
    tables_.emplace(key.substr(0, dot), origin);
  }
  if (declaration->key.back() == '*') tables_.emplace(key, origin);  // for `names_in`
  return *this;
}

void Settings::add_table(const std::string& table, const Origin& origin) {
  const bool known = overridden_key(table) ||
                     std::any_of(declarations().begin(), declarations().end(), [&](const auto& e) {
                       return !rest_after(e.first, table).value_or("").empty();
                     });
  if (!known)
    throw InputError(origin, "unknown table " + excerpt(table), remedy_for_unknown(table));
  tables_[table] = origin;
}

void Settings::erase_table(const std::string& table) {
  erase_prefixed(given_, table + ".");
  erase_prefixed(tables_, table + ".");
  tables_.erase(table);
}

Settings Settings::with_overrides(const std::vector<std::string>& names) const {
  Settings merged;
  merged.given_ = without_overrides(given_);
  merged.imports_ = imports_;
  merged.tables_ = without_overrides(tables_);
  merged.home_ = home_;
  merged.choices_elsewhere_ = choices_elsewhere_;
  merged.layer_ = layer_;
  merged.first_unchecked_layer_ = layer_ + 1;
  for (const std::string& name : names) {
    merged.begin_layer();
    for (const std::string& key : keys_of_override(name)) {
      const Given& given = overrides_.at(fmt::format("override.{}.{}", name, key));
      if (given.declaration->kind == ValueKind::kChoice && is_given(key))
        merged.choices_elsewhere_.emplace(key, given_.at(key).text);
      merged.set(key, given.text, given.origin);
    }
  }
  return merged;
}

std::vector<std::string> Settings::keys_of_override(const std::string& name) const {
  std::vector<std::string> keys;
  const std::string prefix = "override." + name + ".";
  for (auto entry = overrides_.lower_bound(prefix);
       entry != overrides_.end() && starts_with(entry->first, prefix); ++entry) {
    if (!broken_blanket(entry->second.declaration->key))
      keys.push_back(entry->first.substr(prefix.size()));
  }
  return keys;
}

std::string Settings::text(const std::string& key) const {
  return required_text(declarations().at(key), {});
}

InputError Settings::error(const std::string& key, const ValueError& cause) const {
  return cause.at(origin_near(key), key);
}

bool Settings::is_changed(const std::string& key) const {
  const auto given = given_.find(key);
  if (given == given_.end()) return false;
  const Declaration& declaration = *given->second.declaration;
  const Names names = names_of(key, declaration.key);
  return text_of(declaration, names) != default_text_of(declaration, names);
}

std::vector<std::string> Settings::names_in(const std::string& table) const {
  if (broken_blanket(table)) return {};
  const std::string prefix = table + ".";
  std::set<std::string> found;
  const auto add_names_of = [&](const auto& map) {
    for (auto entry = map.lower_bound(prefix);
         entry != map.end() && starts_with(entry->first, prefix); ++entry)
      found.insert(entry->first.substr(prefix.size(),
                                       entry->first.find('.', prefix.size()) - prefix.size()));
  };
  add_names_of(tables_);
  for (const auto& [importer, imported] : imports_) {
    if (!broken_blanket(importer)) add_names_of(imported.values);
  }
  std::vector<std::string> names(found.begin(), found.end());
  const auto digits = [](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos ? name.size() : name.npos;
  };
  std::stable_sort(names.begin(), names.end(),
                   [&](const auto& a, const auto& b) { return digits(a) < digits(b); });
  return names;
}

std::string Settings::fill_names(const std::string& declared_key, const Names& names) {
  std::string key;
  auto name = names.begin();
  for (const char letter : declared_key) {
    if (letter == '*' && name != names.end()) {
      key += *name++;
    } else {
      key += letter;
    }
  }
  return key;
}

std::string Settings::text_of(const Declaration& declaration, const Names& names) const {
  const std::string key = fill_names(declaration.key, names);
  if (const auto given = given_.find(key); given != given_.end()) {
    // A given value that has no effect must be ignored, or the defaults of other keys would still
    // follow it.
    if (!broken_condition(declaration, names)) return given->second.text;
  }
  return default_text_of(declaration, names);
}

std::string Settings::default_text_of(const Declaration& declaration, const Names& names) const {
  const std::string key = fill_names(declaration.key, names);
  if (auto text = imported_text(key)) return *text;
  if (auto text = preset_text(key)) return *text;
  for (const auto& [condition, text] : declaration.all_other_defaults()) {
    if (holds(condition, names)) return text;
  }
  return declaration.default_text;
}

std::string Settings::required_text(const Declaration& declaration, const Names& names) const {
  std::string text = text_of(declaration, names);
  const std::string key = fill_names(declaration.key, names);
  if (text.empty() && !is_given(key)) {
    throw InputError(origin_near(key), key + " is missing", "add it: " + declaration.description);
  }
  return text;
}

std::optional<std::string> Settings::preset_text(const std::string& key) const {
  const std::vector<PresetDefault>& values = preset_defaults_of(key);
  if (values.empty()) return std::nullopt;
  for (const Condition& exemption : PresetExemption::of(key)) {
    if (holds(exemption, {})) return std::nullopt;
  }
  std::map<std::string_view, std::string> chosen;  // by selector
  for (const PresetDefault& value : values) {
    const auto [name, is_new] = chosen.try_emplace(value.selector_key);
    if (is_new) name->second = text(value.selector_key);
    if (name->second == value.preset_name) return value.text;
  }
  return std::nullopt;
}

Origin Settings::origin_near(std::string key) const {
  if (const auto given = given_.find(key); given != given_.end()) return given->second.origin;
  if (const auto given = overrides_.find(key); given != overrides_.end())
    return given->second.origin;
  for (const auto& [importer, imported] : imports_) {
    if (imported.values.count(key) != 0 && imported_text(key)) return {given_.at(importer).text};
  }
  while (true) {
    if (const auto table = tables_.find(key); table != tables_.end()) return table->second;
    const auto dot = key.rfind('.');
    if (dot == std::string::npos) return home_;
    key.resize(dot);
  }
}

}  // namespace weft
