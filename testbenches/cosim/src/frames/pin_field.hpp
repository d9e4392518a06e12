#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <weft/pins/pin.hpp>

namespace weft {

/// One port's field of a pin that is a flat vector of several ports' signals. With a count of 1, it
/// is the whole pin.
class PinField {
 public:
  PinField(Pin pin, int index, int count)
      : pin_(std::move(pin)), width_(pin_.width() / count), first_(index * width_) {}

  int width() const { return width_; }
  const Pin& pin() const { return pin_; }
  /// The field's name as SystemVerilog writes it: "m_axis_tdata[127:64]".
  std::string name() const {
    return width_ == pin_.width() ? pin_.name()
           : width_ == 1          ? fmt::format("{}[{}]", pin_.name(), first_)
                         : fmt::format("{}[{}:{}]", pin_.name(), first_ + width_ - 1, first_);
  }

  /// These read and write up to 64 bits, starting at bit `from` of the field.
  std::uint64_t get(int from = 0) const { return pin_.bits(first_ + from, bits_from(from)); }
  void set(std::uint64_t value, int from = 0) const {
    pin_.set_bits(first_ + from, bits_from(from), value);
  }
  /// Sets the lowest `count` bits, and clears the others.
  void set_ones(int count) const {
    for (int from = 0; from < width_; from += 64) {
      const int ones = std::clamp(count - from, 0, 64);
      set(ones == 64 ? UINT64_MAX : (std::uint64_t{1} << ones) - 1, from);
    }
  }

  /// Valid only for a field of whole bytes that is not inverted.
  std::uint8_t* bytes() const { return pin_.bytes() + first_ / 8; }

 private:
  int bits_from(int from) const { return std::min(64, width_ - from); }

  Pin pin_;
  int width_;
  int first_;
};

}  // namespace weft
