#pragma once

#include <numeric>

#include <weft/base/units.hpp>

namespace weft {

/// Times frames on one wire. Between back-to-back frames it carries over the fraction of a
/// picosecond, so a burst of any length ends within a picosecond of its true end.
class Serializer {
 public:
  explicit Serializer(BitsPerSecond rate)
      : picoseconds_(8 * kSecond / std::gcd(count_of(8 * kSecond), count_of(rate))),
        bytes_(scale(rate, picoseconds_, 8 * kSecond)) {}

  /// Changes the rate. The frame in progress still ends at its original time.
  void set_rate(BitsPerSecond rate) {
    const Picoseconds free_at_ps = free_at_ps_;
    *this = Serializer(rate);
    free_at_ps_ = free_at_ps;
  }

  Picoseconds free_at() const { return free_at_ps_; }

  /// Moves the end of the frame in progress, which has been interrupted.
  void hold_until(Picoseconds time) { free_at_ps_ = time; }

  /// Starts a frame of up to a megabyte on a free wire, and returns when its last bit is out.
  Picoseconds send(Bytes bytes, Picoseconds now) {
    if (bytes_ == 1) return free_at_ps_ = now + count_of(bytes) * picoseconds_;
    const std::int64_t owed = count_of(bytes) * picoseconds_ - (now == free_at_ps_ ? lead_ : 0);
    const std::int64_t duration = divide_up(owed, bytes_);
    lead_ = duration * bytes_ - owed;
    return free_at_ps_ = now + duration;
  }

 private:
  // The rate as a fraction: `picoseconds_` picoseconds carry exactly `bytes_` bytes.
  std::int64_t picoseconds_;
  std::int64_t bytes_;
  Picoseconds free_at_ps_ = 0;
  std::int64_t lead_ = 0;  ///< how far the true end precedes free_at, in 1/bytes_ picoseconds
};

}  // namespace weft
