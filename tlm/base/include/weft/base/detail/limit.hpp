#pragma once

#include <cstdint>
#include <string>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>

namespace weft {

/// A limit on what input may ask for. docs/reference/limits.md lists the limits.
struct Limit {
  const char* holder;  ///< what the limit applies to, such as "the fabric"
  std::int64_t max;
  const char* things;  ///< what is counted, such as "hosts"
  const char* remedy;

  /// Throws ValueError if the count exceeds the limit.
  void check(std::int64_t count) const {
    if (count > max) throw breach();
  }

  /// Throws InputError if the count exceeds the limit.
  void check(std::int64_t count, const Origin& origin) const {
    if (count > max) throw breach().at(origin);
  }

  ValueError breach() const {
    return {std::string(holder) + " has more than the limit of " + with_commas(max) + " " + things,
            remedy};
  }
};

}  // namespace weft
