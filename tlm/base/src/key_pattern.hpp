#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <weft/base/detail/text.hpp>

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

/// The parts of a user's key that lie where the declared key has a `*`.
inline std::vector<std::string> names_of(const std::string& key, const std::string& declared_key) {
  const std::vector<std::string> parts = split(key, '.');
  const std::vector<std::string> pattern = split(declared_key, '.');
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(parts.size(), pattern.size()); ++i) {
    if (pattern[i] == "*") names.push_back(parts[i]);
  }
  return names;
}

}  // namespace weft
