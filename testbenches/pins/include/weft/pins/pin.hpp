#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace weft {

/// A port of a running module, of any width. A Pin points to the module's own little-endian
/// storage, so a copy of it refers to the same port.
class Pin {
 public:
  enum Direction : std::uint8_t { kInput, kOutput };

  Pin(std::string name, Direction direction, int width, void* storage);

  const std::string& name() const { return name_; }
  bool is_input() const { return direction_ == kInput; }
  int width() const { return width_; }

  /// Returns the same port, but read and written with every bit inverted.
  Pin inverted() const;
  bool is_inverted() const { return inversion_ != 0; }

  /// Returns the low 64 bits.
  std::uint64_t get() const { return field(0, width_ < 64 ? width_ : 64); }
  /// Sets the whole port. Bits that do not fit are dropped.
  void set(std::uint64_t value) const;
  bool can_hold(std::uint64_t value) const { return width_ >= 64 || value >> width_ == 0; }

  /// Returns one field of a flat vector. A field has at most 64 bits, and bits past the port's end
  /// read as 0.
  std::uint64_t field(int index, int field_bits) const {
    return bits(index * field_bits, field_bits);
  }
  void set_field(int index, int field_bits, std::uint64_t value) const {
    set_bits(index * field_bits, field_bits, value);
  }
  /// Returns up to 64 bits, starting at bit `first`.
  std::uint64_t bits(int first, int bit_count) const;
  void set_bits(int first, int bit_count, std::uint64_t value) const;

  /// Returns the module's storage for the port. It is not affected by `inverted`.
  std::uint8_t* bytes() const { return bytes_; }
  std::size_t byte_count() const { return static_cast<std::size_t>(width_ + 7) / 8; }

  /// Returns that storage in hexadecimal, as in "0x1f".
  std::string text() const;

 private:
  std::string name_;
  Direction direction_;
  int width_;
  std::uint8_t* bytes_;
  std::uint8_t inversion_ = 0;
};

}  // namespace weft
