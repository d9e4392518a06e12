#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

namespace weft {

/// Matches a user's key against a declared key, in which a `*` matches any one part. Returns the
/// unmatched rest of the declared key: "" if `key` is that key, or a suffix such as ".size" if
/// `key` is a table that holds it. Returns nothing if there is no match.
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
