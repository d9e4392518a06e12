#pragma once

#include <weft/base/random.hpp>
#include <weft/transport/path_selector.hpp>
#include <weft/wire/address.hpp>

namespace weft {

/// The entropy values over which one connection sprays its packets. A "place" is a value's index in
/// the set.
class EntropySet {
 public:
  /// Reads `hca.path_count`. Throws InputError.
  static unsigned count_in(const Settings& settings);

  EntropySet(unsigned count, const PathContext& context)
      : random_(context.entropy, "paths"),
        first_(context.entropy),
        mask_(static_cast<std::uint16_t>(count - 1)),
        turn_(mask_) {}

  unsigned size() const { return mask_ + 1U; }
  std::uint16_t entropy_at(unsigned place) const {
    return entropy_from(std::uint64_t{first_ + place} << 50U);
  }
  unsigned place_of(std::uint16_t entropy) const { return (entropy - first_) & mask_; }

  unsigned random_place() { return static_cast<unsigned>(random_.bits()) & mask_; }
  /// The next place in a rotation. Each pass visits every place once, in a new order.
  unsigned next_place() {
    turn_ = (turn_ + 1) & mask_;
    if (turn_ == 0) scramble_ = static_cast<std::uint16_t>(random_place());
    return turn_ ^ scramble_;
  }

 private:
  Random random_;
  std::uint16_t first_;
  std::uint16_t mask_;
  std::uint16_t turn_;
  std::uint16_t scramble_ = 0;
};

}  // namespace weft
