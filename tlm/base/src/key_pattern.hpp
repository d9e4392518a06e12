#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace weft {

/// What is left of a declared key after the parts that `key` matches: "" if it is that key, ".size"
/// if it is a table that holds it, and nothing if it is neither. A `*` matches any one part.
inline std::optional<std::string_view> rest_after(std::string_view declared, std::string_view key) {
  while (!declared.empty()) {
    if (declared.front() == '*') {
      key.remove_prefix(std::min(key.find('.'), key.size()));
    } else if (!key.empty() && key.front() == declared.front()) {
      key.remove_prefix(1);
    } else {
      return std::nullopt;
    }
    declared.remove_prefix(1);
    if (key.empty() && (declared.empty() || declared.front() == '.')) return declared;
  }
  return std::nullopt;
}

}  // namespace weft
