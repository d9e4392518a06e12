#include <utility>

#include <weft/base/detail/blanket_condition.hpp>

namespace weft {
namespace {

std::vector<BlanketCondition::Rule>& blanket_rules() {
  static std::vector<BlanketCondition::Rule> rules;
  return rules;
}

}  // namespace

BlanketCondition::BlanketCondition(Rule rule) { blanket_rules().push_back(std::move(rule)); }

std::vector<Condition> BlanketCondition::on(const std::string& key_or_table) {
  std::vector<Condition> conditions;
  for (const Rule& rule : blanket_rules()) {
    if (auto condition = rule(key_or_table)) conditions.push_back(std::move(*condition));
  }
  return conditions;
}

}  // namespace weft
