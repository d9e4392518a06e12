#pragma once

#include <weft/wire/frame.hpp>

namespace weft {

/// Appends the low bytes of a number, the most significant first.
inline void append_big_endian(Octets& octets, int bytes, std::uint64_t number) {
  while (bytes-- > 0) octets.push_back(static_cast<std::uint8_t>(number >> 8 * bytes));
}

}  // namespace weft
