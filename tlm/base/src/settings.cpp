#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include <weft/base/detail/blanket_condition.hpp>
#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>

#include "key_pattern.hpp"

namespace weft {
namespace {

/// The parts of a user's key that lie where the declared key has a `*`.
Names names_of(const std::string& key, const std::string& declared_key) {
  const std::vector<std::string> parts = split(key, '.');
  const std::vector<std::string> pattern = split(declared_key, '.');
  Names names;
  for (std::size_t i = 0; i < std::min(parts.size(), pattern.size()); ++i) {
    if (pattern[i] == "*") names.push_back(parts[i]);
  }
  return names;
}

/// "link.rate" for "override.NAME.link.rate"; nothing for any other key.
std::optional<std::string> overridden_key(const std::string& key) {
  const std::vector<std::string> parts = split(key, '.');
  if (parts.size() < 3 || parts[0] != "override" || parts[2] == "match") return std::nullopt;
  return key.substr(parts[0].size() + parts[1].size() + 2);
}

std::string last_part(const std::string& key) { return key.substr(key.rfind('.') + 1); }

std::string remedy_for_unknown(const std::string& key) {
  std::vector<std::string> known;
  std::vector<std::string> inside;
  std::vector<std::string> elsewhere;
  for (const auto& entry : declarations()) {
    const std::string candidate = Settings::fill_names(entry.first, names_of(key, entry.first));
    known.push_back(candidate);
    if (starts_with(candidate, key + ".")) inside.push_back(candidate);
    if (last_part(candidate) == last_part(key)) elsewhere.push_back(candidate);
  }
  if (!inside.empty()) return "it is a table, with keys such as " + inside.front();
  auto meant = nearest(key, known);
  if (elsewhere.size() == 1 && (!meant || last_part(*meant) != last_part(key))) {
    const auto close = nearest(last_part(key), {last_part(meant.value_or(""))});
    if (!close) meant = elsewhere.front();
  }
  return meant ? "did you mean " + *meant + "?" : "`weft params` lists the keys";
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

/// The keys on whose values a key's default depends.
std::set<std::string> deciders_of(const Declaration& declaration) {
  std::set<std::string> keys;
  for (const auto& other : declaration.all_other_defaults()) keys.insert(other.first.key);
  for (const Preset& preset : presets()) {
    for (const PresetValue& value : preset.values) {
      if (value.key == declaration.key) keys.insert(preset.selector_key);
    }
  }
  return keys;
}

std::optional<Condition> broken_blanket(const Settings& settings, const std::string& key_or_table) {
  for (const Condition& condition : BlanketCondition::on(key_or_table)) {
    if (!settings.holds_anywhere(condition)) return condition;
  }
  return std::nullopt;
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
  } catch (const ValueError& fault) {
    throw fault.at(origin, key);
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
  merged.first_judged_layer_ = layer_ + 1;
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
    if (!broken_blanket(*this, entry->second.declaration->key))
      keys.push_back(entry->first.substr(prefix.size()));
  }
  return keys;
}

std::string Settings::text(const std::string& key) const {
  return required_text(declarations().at(key), {});
}

InputError Settings::error(const std::string& key, const ValueError& fault) const {
  return fault.at(origin_near(key), key);
}

bool Settings::is_changed(const std::string& key) const {
  const auto given = given_.find(key);
  if (given == given_.end()) return false;
  const Declaration& declaration = *given->second.declaration;
  const Names names = names_of(key, declaration.key);
  return text_of(declaration, names) != default_text_of(declaration, names);
}

std::vector<std::string> Settings::names_in(const std::string& table) const {
  if (broken_blanket(*this, table)) return {};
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
    if (!broken_blanket(*this, importer)) add_names_of(imported.values);
  }
  std::vector<std::string> names(found.begin(), found.end());
  const auto digits = [](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos ? name.size() : name.npos;
  };
  std::stable_sort(names.begin(), names.end(),
                   [&](const auto& a, const auto& b) { return digits(a) < digits(b); });
  return names;
}

Findings Settings::check_effects() const {
  Findings warnings;
  const auto judge = [&](const std::string& key, const Given& given, const Names& names,
                         const std::optional<Condition>& broken) {
    if (!broken) return;
    const std::vector<Names> others = instances_of(broken->key, names);
    const Names other = others.empty() ? Names{"NAME"} : others.front();
    const std::string cause =
        fmt::format("{} has no effect while {} is {}", key, fill_names(broken->key, other),
                    text_of(declarations().at(broken->key), other));
    const std::string reason = broken->reason.empty() ? "" : ": " + broken->reason;
    const auto is_decided_later = [&](const Names& each) {
      return deciding_layer(broken->key, each) > given.layer;
    };
    if (may_vary(broken->key, names)) {
      warnings.push_back({"warning", key, cause + ", except where an override changes that"});
    } else if (std::any_of(others.begin(), others.end(), is_decided_later)) {
      warnings.push_back({"warning", key, cause + reason});
    } else {
      throw InputError(given.origin, cause + reason,
                       "remove it: it applies only when " + fill_names(broken->text(), other));
    }
  };
  for (const auto& [key, given] : given_) {
    if (given.layer < first_judged_layer_) continue;
    const Names names = names_of(key, given.declaration->key);
    judge(key, given, names, broken_condition(*given.declaration, names));
  }
  for (const auto& [key, given] : overrides_)
    judge(key, given, {}, broken_blanket(*this, given.declaration->key));
  for (const auto& [key, imported] : imports_) {
    if (broken_blanket(*this, key)) continue;
    for (const std::string& note : imported.notes) warnings.push_back({"warning", key, note});
  }
  return warnings;
}

std::vector<Settings::Resolved> Settings::resolved() const {
  std::vector<Resolved> all;
  for (const auto& entry : declarations()) {
    Names names;
    resolve_into(all, entry.second, names);
  }
  for (const auto& [key, given] : overrides_) {
    if (!broken_blanket(*this, given.declaration->key))
      all.push_back({key, given.text, given.declaration});
  }
  return all;
}

bool Settings::follows_override(const Resolved& entry) const {
  return !is_given(entry.key) && overrides_.count(entry.key) == 0 &&
         default_may_vary(*entry.declaration, names_of(entry.key, entry.declaration->key));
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

void Settings::import_what_reads(const std::string& key) {
  if (Importers::has(key) || DependentImporters::has(key)) import(key);
  const bool is_for_override = first_judged_layer_ > 0;
  if (is_for_override || imports_.empty()) return;
  for (const std::string& other : DependentImporters::names()) {
    const std::vector<std::string>& read = DependentImporters::traits(other).reads_keys;
    if (is_given(other) && std::count(read.begin(), read.end(), key) != 0) import(other);
  }
}

void Settings::import(const std::string& key) {
  const std::string& path = given_.at(key).text;
  imports_.erase(key);
  if (declarations().at(key).is_word(path)) return;
  std::string subject;
  try {
    Import imported = Importers::has(key) ? Importers::find(key)(path)
                                          : DependentImporters::find(key)(path, *this);
    for (auto& [target, text] : imported.values) {
      const Declaration* declaration = find_declaration(subject = target);
      if (declaration == nullptr) throw std::out_of_range("an importer set the unknown " + target);
      text = declaration->normalise(text);
    }
    imports_[key] = std::move(imported);
  } catch (const ValueError& fault) {
    throw fault.at({path}, subject);
  }
}

std::optional<std::string> Settings::imported_text(const std::string& key) const {
  for (const auto& [importer, imported] : imports_) {
    const auto value = imported.values.find(key);
    if (value == imported.values.end() || broken_condition(declarations().at(importer), {}))
      continue;
    const auto general = imported.general_keys.find(key);
    if (general == imported.general_keys.end() ||
        std::none_of(general->second.begin(), general->second.end(),
                     [this](const std::string& other) { return is_given(other); }))
      return value->second;
  }
  return std::nullopt;
}

std::optional<std::string> Settings::preset_text(const std::string& key) const {
  for (const Condition& exemption : PresetExemption::of(key)) {
    if (holds(exemption, {})) return std::nullopt;
  }
  std::map<std::string_view, std::string> chosen;  // by selector
  for (const Preset& preset : presets()) {
    for (const PresetValue& value : preset.values) {
      if (value.key != key) continue;
      const auto [name, is_new] = chosen.try_emplace(preset.selector_key);
      if (is_new) name->second = text(preset.selector_key);
      if (name->second == preset.name) return value.text;
    }
  }
  return std::nullopt;
}

/// The named tables in which to test a key. That is `names`, if it is not empty or the key has no
/// `*`. Otherwise it is every named table that can hold the key.
std::vector<Names> Settings::instances_of(const std::string& declared_key,
                                          const Names& names) const {
  const std::size_t star = declared_key.find(".*");
  if (star == std::string::npos || !names.empty()) return {names};
  std::vector<Names> instances;
  for (const std::string& name : names_in(declared_key.substr(0, star)))
    instances.push_back({name});
  return instances;
}

bool Settings::holds(const Condition& condition, const Names& names) const {
  const std::vector<std::string> values = condition.all_values();
  const auto holds_in = [&](const Names& instance) {
    const std::string value = text_of(declarations().at(condition.key), instance);
    return (std::find(values.begin(), values.end(), value) != values.end()) != condition.negated;
  };
  const std::vector<Names> instances = instances_of(condition.key, names);
  return std::any_of(instances.begin(), instances.end(), holds_in) ||
         std::any_of(condition.or_anywhere.begin(), condition.or_anywhere.end(),
                     [this](const Condition& other) { return holds_anywhere(other); });
}

bool Settings::holds_anywhere(const Condition& condition) const {
  const std::vector<std::string> values = condition.all_values();
  return holds(condition, {}) || std::any_of(values.begin(), values.end(), [&](const auto& value) {
           return choices_elsewhere_.count({condition.key, value}) != 0;
         });
}

std::optional<Condition> Settings::broken_condition(const Declaration& declaration,
                                                    const Names& names) const {
  if (auto broken = broken_blanket(*this, declaration.key)) return broken;
  for (const Condition& condition : declaration.all_conditions()) {
    if (!holds(condition, names)) return condition;
  }
  return std::nullopt;
}

/// The layer that decided a key's value: the layer that gave the key, or else the latest layer that
/// gave a key on which its default depends.
int Settings::deciding_layer(const std::string& declared_key, const Names& names) const {
  const auto given = given_.find(fill_names(declared_key, names));
  if (given != given_.end()) return given->second.layer;
  int layer = 0;
  for (const std::string& decider : deciders_of(declarations().at(declared_key)))
    layer = std::max(layer, deciding_layer(decider, names));
  return layer;
}

/// True if an override may give the key a different value on some device.
bool Settings::may_vary(const std::string& declared_key, const Names& names) const {
  if (overridden_keys_.empty()) return false;
  const Declaration& declaration = declarations().at(declared_key);
  const std::string key = fill_names(declared_key, names);
  if (overridden_keys_.count(key) != 0) return true;
  if (!is_given(key)) return default_may_vary(declaration, names);
  const std::vector<Condition> conditions = declaration.all_conditions();
  return std::any_of(conditions.begin(), conditions.end(),
                     [&](const Condition& condition) { return may_vary(condition.key, names); });
}

bool Settings::default_may_vary(const Declaration& declaration, const Names& names) const {
  if (overridden_keys_.empty()) return false;
  const std::set<std::string> deciders = deciders_of(declaration);
  return std::any_of(deciders.begin(), deciders.end(),
                     [&](const std::string& decider) { return may_vary(decider, names); });
}

void Settings::resolve_into(std::vector<Resolved>& all, const Declaration& declaration,
                            Names& names) const {
  std::size_t star = declaration.key.find('*');
  for (std::size_t i = 0; i < names.size(); ++i) star = declaration.key.find('*', star + 1);
  if (star == std::string::npos) {
    const std::string key = fill_names(declaration.key, names);
    const auto given = given_.find(key);
    const auto broken = broken_condition(declaration, names);
    if (given != given_.end() && (!broken || may_vary(broken->key, names))) {
      all.push_back({key, given->second.text, &declaration});
    } else if (!broken) {
      const std::string text = default_text_of(declaration, names);
      if (text != kInherit) all.push_back({key, text, &declaration});
    }
    return;
  }
  for (const std::string& name : names_in(fill_names(declaration.key.substr(0, star - 1), names))) {
    names.push_back(name);
    resolve_into(all, declaration, names);
    names.pop_back();
  }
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
