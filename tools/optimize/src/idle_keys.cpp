#include "idle_keys.hpp"

#include <algorithm>

#include <weft/runners/scenario_keys.hpp>

namespace weft {

IdleKeys::IdleKeys(Scenario scenario, Texts keys)
    : scenario_(std::move(scenario)), keys_(std::move(keys)) {
  for (const std::string& key : keys_) declarations_.push_back(declaration_of(key));
  const auto note = [&](const Condition& condition) {
    for (const std::string& value : condition.all_values())
      named_values_[condition.key].insert(value);
  };
  for (const auto& [key, declaration] : declarations()) {
    for (const Condition& condition : declaration.all_conditions()) note(condition);
    for (const auto& other : declaration.all_other_defaults()) note(other.first);
  }
}

/// True if this value may decide whether another key is idle. Only a number that no condition names
/// is certain not to.
bool IdleKeys::may_decide(std::size_t key, const std::string& value) const {
  const Declaration* declaration = declarations_[key];
  if (declaration == nullptr || declaration->min_text.empty() || declaration->is_word(value) ||
      value.find_first_of("\"'") != std::string::npos)
    return true;
  const auto named = named_values_.find(declaration->key);
  return named != named_values_.end() && named->second.count(declaration->normalise(value)) != 0;
}

std::vector<bool> IdleKeys::find_among(const Texts& values) const {
  std::vector<bool> idle(keys_.size());
  Assignments assignments;
  for (std::size_t key = 0; key < keys_.size(); ++key)
    assignments.push_back(keys_[key] + "=" + values[key]);
  try {
    Scenario design = scenario_;
    design.override_with(assignments, "--vary");
    const auto resolved = design.settings.resolved();
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      idle[key] = design.settings.is_given(keys_[key]) &&
                  std::none_of(resolved.begin(), resolved.end(),
                               [&](const auto& entry) { return entry.key == keys_[key]; });
    }
  } catch (const InputError&) {
    // If the design is ever tried, it is refused with this error.
  }
  return idle;
}

const std::vector<bool>& IdleKeys::among(const Texts& values) {
  Texts deciding(values.size());
  for (std::size_t key = 0; key < values.size(); ++key) {
    if (may_decide(key, values[key])) deciding[key] = values[key];
  }
  const auto [answer, is_new] = answers_.try_emplace(std::move(deciding));
  if (is_new) answer->second = find_among(values);
  return answer->second;
}

void IdleKeys::refuse(std::size_t key, const Texts& values) {
  const std::vector<bool>& idle = among(values);
  Assignments assignments;
  for (std::size_t each = 0; each < keys_.size(); ++each) {
    if (each == key || !idle[each]) assignments.push_back(keys_[each] + "=" + values[each]);
  }
  Scenario design = scenario_;
  design.override_with(assignments, "--vary");
  design.settings.check_effects();
}

}  // namespace weft
