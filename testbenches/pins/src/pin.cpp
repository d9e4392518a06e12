#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include <weft/pins/pin.hpp>

namespace weft {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

Pin::Pin(std::string name, Direction direction, int width, void* storage)
    : name_(std::move(name)),
      direction_(direction),
      width_(width),
      bytes_(static_cast<std::uint8_t*>(storage)) {}

Pin Pin::inverted() const {
  Pin pin = *this;
  pin.inversion_ = static_cast<std::uint8_t>(~inversion_);
  return pin;
}

void Pin::set(std::uint64_t value) const {
  if (width_ <= 8) {  // the fast path, since a clock is set twice per cycle
    bytes_[0] = static_cast<std::uint8_t>((value ^ inversion_) & ((1U << width_) - 1));
    return;
  }
  if (width_ > 64) {
    std::memset(bytes_, inversion_, byte_count());
    // Verilator relies on the unused bits being clear.
    if (width_ % 8 != 0) bytes_[width_ / 8] &= static_cast<std::uint8_t>((1U << width_ % 8) - 1);
  }
  set_field(0, 64, value);
}

std::uint64_t Pin::bits(int first, int bit_count) const {
  const int end = std::min(first + bit_count, width_);
  std::uint64_t value = 0;
  for (int bit = first, count = 0; bit < end; bit += count) {
    count = std::min(8 - bit % 8, end - bit);
    const std::uint64_t part = (bytes_[bit / 8] ^ inversion_) >> bit % 8 & ((1U << count) - 1);
    value |= part << (bit - first);
  }
  return value;
}

void Pin::set_bits(int first, int bit_count, std::uint64_t value) const {
  const int end = std::min(first + bit_count, width_);
  for (int bit = first, count = 0; bit < end; bit += count) {
    count = std::min(8 - bit % 8, end - bit);
    const unsigned mask = ((1U << count) - 1) << bit % 8;
    const std::uint64_t part = (value >> (bit - first) << bit % 8) ^ inversion_;
    bytes_[bit / 8] = static_cast<std::uint8_t>((bytes_[bit / 8] & ~mask) | (part & mask));
  }
}

std::string Pin::text() const {
  std::string digits;
  for (std::size_t i = byte_count(); i-- > 0;) digits += fmt::format("{:02x}", bytes_[i]);
  return "0x" + digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

}  // namespace weft
