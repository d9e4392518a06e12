#pragma once

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// Returns the next word of the LFSR of sv/xorshift.sv. If `state` is zero, it starts from the
/// seed.
inline Bits<32> next_draw(const Bits<32>& state, const Bits<32>& seed) {
  Bits<32> draw = state == 0 ? seed : state;
  draw ^= Bits<32>(draw << 13);
  draw ^= Bits<32>(draw >> 17);
  draw ^= Bits<32>(draw << 5);
  return draw;
}

}  // namespace weft::rtl
