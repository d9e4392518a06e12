#pragma once

#include <cstdint>
#include <string>

#include <weft/base/error.hpp>
#include <weft/base/text.hpp>

namespace weft {

/// A bound on what input may ask for. docs/limits.md lists them.
struct Limit {
  const char* holder;  ///< "the fabric"
  std::int64_t most;
  const char* things;  ///< "hosts"
  const char* remedy;

  /// Throws ValueError past the limit.
  void check(std::int64_t count) const {
    if (count > most) throw breach();
  }

  /// Throws InputError past the limit.
  void check(std::int64_t count, const Origin& origin) const {
    if (count > most) throw breach().at(origin);
  }

  ValueError breach() const {
    return {std::string(holder) + " has more than the limit of " + with_commas(most) + " " + things,
            remedy};
  }
};

}  // namespace weft
