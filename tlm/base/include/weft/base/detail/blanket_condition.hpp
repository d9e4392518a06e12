#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <weft/base/parameter.hpp>

namespace weft {

/// Puts a condition on every key that a rule selects, whichever layer declares the key. Define it
/// as a constant.
///
/// The condition is checked before the key's own conditions, and must test a choice that is the
/// same throughout the fabric. While the condition is false, overrides of the key have no effect
/// either, and a table of such keys is treated as having no named tables.
struct BlanketCondition {
  /// Returns the condition, if any, for a key as it is declared, or for all the keys of a table.
  using Rule = std::function<std::optional<Condition>(const std::string& key_or_table)>;

  explicit BlanketCondition(Rule rule);

  /// The conditions that all the rules put on a key or a table.
  static std::vector<Condition> on(const std::string& key_or_table);
};

}  // namespace weft
