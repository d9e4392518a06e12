#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/parameter.hpp>

namespace weft {

/// As a constant, puts a condition on whichever keys a rule picks, whoever declares them. It comes
/// before a key's other conditions, and must be on a choice that holds throughout a fabric. While
/// it is broken, overrides of the key are idle too, and a table of such keys has no named tables.
struct BlanketCondition {
  /// It is given a key as declared, or a table for all that is in it.
  using Rule = std::function<std::optional<Condition>(const std::string& key_or_table)>;

  explicit BlanketCondition(Rule rule);

  static std::vector<Condition> on(const std::string& key_or_table);
};

}  // namespace weft
