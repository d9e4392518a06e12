#pragma once

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// The logic of sv/float_adder.sv and sv/float_extremum.sv, for a format of up to 32 bits. The sum
/// of a and b is `round(add(align(a, b)))`. A pipeline registers the result of each function.
template <unsigned ExponentBits, unsigned FractionBits>
struct FloatUnit {
  static constexpr unsigned kBits = 1 + ExponentBits + FractionBits;
  static constexpr unsigned kSign = 1U << (kBits - 1);
  static constexpr unsigned kHidden = 1U << FractionBits;
  static constexpr unsigned kInfinity = kSign - kHidden;
  static constexpr unsigned kQuietNan = kInfinity | kHidden >> 1;
  /// Includes the hidden bit at the top, and guard, round and sticky bits at the bottom.
  static constexpr unsigned kSignificandBits = FractionBits + 4;

  using Number = Bits<kBits>;
  using Scale = Bits<ExponentBits>;
  using Significand = Bits<kSignificandBits>;
  using Total = Bits<kSignificandBits + 1>;

  struct Aligned {
    bool is_negative = false;
    bool subtracts = false;
    bool is_nan = false;
    bool is_infinite = false;
    Scale scale = 0;
    Significand larger = 0;
    Significand smaller = 0;
  };

  struct Added {
    bool is_negative = false;
    bool is_nan = false;
    bool is_infinite = false;
    Scale scale = 0;
    Scale shift = 0;
    Total total = 0;
  };

  static Aligned align(Number a, Number b) {
    const Number a_magnitude = a & (kSign - 1);
    const Number b_magnitude = b & (kSign - 1);
    const bool swaps = b_magnitude > a_magnitude;
    const Number larger = swaps ? b_magnitude : a_magnitude;
    const Number smaller = swaps ? a_magnitude : b_magnitude;
    const Scale scale = scale_of(larger);
    const Scale distance = scale - scale_of(smaller);
    const Scale shift = distance < kSignificandBits ? distance : Scale(kSignificandBits);
    const Significand whole = significand_of(smaller);
    const Significand kept = whole >> shift;

    Aligned aligned;
    aligned.is_negative = (swaps ? b : a) >= kSign;
    aligned.subtracts = (a >= kSign) != (b >= kSign);
    aligned.is_nan = larger > kInfinity || (smaller == kInfinity && aligned.subtracts);
    aligned.is_infinite = larger == kInfinity;
    aligned.scale = scale;
    aligned.larger = significand_of(larger);
    aligned.smaller = kept | (Significand(kept << shift) != whole ? 1U : 0U);
    return aligned;
  }

  static Added add(const Aligned& aligned) {
    const Total larger = aligned.larger;
    const Total total =
        aligned.subtracts ? Total(larger - aligned.smaller) : Total(larger + aligned.smaller);
    Scale leading_zeros = aligned.scale;  // so that a zero total ends with an exponent of zero
    for (unsigned place = 0; place <= kSignificandBits; ++place) {
      if (total[place]) leading_zeros = kSignificandBits - place;
    }

    Added added;
    added.is_negative = aligned.is_negative && !(aligned.subtracts && total == 0);
    added.is_nan = aligned.is_nan;
    added.is_infinite = aligned.is_infinite;
    added.scale = aligned.scale;
    added.shift = leading_zeros < aligned.scale ? leading_zeros : aligned.scale;
    added.total = total;
    return added;
  }

  /// The hidden bit, and any carry out of the rounding, add to the exponent.
  static Number round(const Added& added) {
    // If the total is zero, the shift can be larger than C++ allows.
    const Total normal = added.total == 0 ? Total(0) : Total(added.total << added.shift);
    const bool rounds_up = normal[3] && (normal[4] || (normal & 7U) != 0);
    const Number exponent = Scale(added.scale - added.shift);
    const Number rounded = (exponent << FractionBits) + (normal >> 4) + (rounds_up ? 1U : 0U);
    const Number magnitude =
        added.is_infinite || rounded >= kInfinity ? Number(kInfinity) : rounded;
    return added.is_nan ? Number(kQuietNan) : Number(magnitude | (added.is_negative ? kSign : 0U));
  }

  static Number extremum(Number a, Number b, bool wants_greater) {
    const bool has_nan = (a & (kSign - 1)) > kInfinity || (b & (kSign - 1)) > kInfinity;
    const Number a_rank = rank_of(a);
    const Number b_rank = rank_of(b);
    const Number chosen = (a_rank > b_rank) == wants_greater ? a : b;
    return has_nan ? Number(kQuietNan) : chosen;
  }

 private:
  /// A subnormal has the same scale as the smallest normal number.
  static Scale scale_of(Number magnitude) {
    return magnitude < kHidden ? Scale(1) : Scale(magnitude >> FractionBits);
  }

  static Significand significand_of(Number magnitude) {
    const Significand fraction = magnitude & (kHidden - 1);
    return Significand((fraction | (magnitude < kHidden ? 0U : kHidden)) << 3);
  }

  /// Maps a number to an unsigned key that sorts in the same order as the numbers.
  static Number rank_of(Number number) {
    return number >= kSign ? Number(~number) : Number(number | kSign);
  }
};

using Float32Unit = FloatUnit<8, 23>;
using Bfloat16Unit = FloatUnit<8, 7>;
using Float16Unit = FloatUnit<5, 10>;

}  // namespace weft::rtl
