// The part of Settings that decides which keys have an effect. It tests their conditions, refuses a
// key that has no effect, and lists the keys of the resolved scenario.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/blanket_condition.hpp>
#include <weft/base/detail/preset.hpp>
#include <weft/base/settings.hpp>

#include "key_pattern.hpp"

namespace weft {
namespace {

/// The keys on whose values a key's default depends.
std::set<std::string> deciders_of(const Declaration& declaration) {
  std::set<std::string> keys;
  for (const auto& other : declaration.all_other_defaults()) keys.insert(other.first.key);
  for (const PresetDefault& value : preset_defaults_of(declaration.key))
    keys.insert(value.selector_key);
  return keys;
}

}  // namespace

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

/// The first BlanketCondition on a key or a table that does not hold.
std::optional<Condition> Settings::broken_blanket(const std::string& key_or_table) const {
  for (const Condition& condition : BlanketCondition::on(key_or_table)) {
    if (!holds_anywhere(condition)) return condition;
  }
  return std::nullopt;
}

std::optional<Condition> Settings::broken_condition(const Declaration& declaration,
                                                    const Names& names) const {
  if (auto broken = broken_blanket(declaration.key)) return broken;
  for (const Condition& condition : declaration.all_conditions()) {
    if (!holds(condition, names)) return condition;
  }
  return std::nullopt;
}

Findings Settings::check_effects() const {
  Findings warnings;
  const auto check = [&](const std::string& key, const Given& given, const Names& names,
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
    if (given.layer < first_unchecked_layer_) continue;
    const Names names = names_of(key, given.declaration->key);
    check(key, given, names, broken_condition(*given.declaration, names));
  }
  for (const auto& [key, given] : overrides_)
    check(key, given, {}, broken_blanket(given.declaration->key));
  for (const auto& [key, imported] : imports_) {
    if (broken_blanket(key)) continue;
    for (const std::string& note : imported.notes) warnings.push_back({"warning", key, note});
  }
  return warnings;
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

bool Settings::follows_override(const Resolved& entry) const {
  return !is_given(entry.key) && overrides_.count(entry.key) == 0 &&
         default_may_vary(*entry.declaration, names_of(entry.key, entry.declaration->key));
}

std::vector<Settings::Resolved> Settings::resolved() const {
  std::vector<Resolved> all;
  for (const auto& entry : declarations()) {
    Names names;
    resolve_into(all, entry.second, names);
  }
  for (const auto& [key, given] : overrides_) {
    if (!broken_blanket(given.declaration->key))
      all.push_back({key, given.text, given.declaration});
  }
  return all;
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

}  // namespace weft
