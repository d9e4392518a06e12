#pragma once

// Ethernet frames for the benches, built independently of Weft's own codec.

#include <vector>

#include "lockstep.hpp"

namespace weft::test {

struct TestFrame {
  static constexpr std::size_t kMinBytes = 60;
  // Byte offsets in the IP header.
  static constexpr std::size_t kService = 1;
  static constexpr std::size_t kLength = 2;
  static constexpr std::size_t kIdentification = 4;
  static constexpr std::size_t kChecksum = 10;
  static constexpr std::size_t kSource = 12;
  static constexpr std::size_t kDestination = 16;

  /// A valid IPv4 packet with this size, priority and destination. Its other bytes are random.
  static TestFrame packet(Lockstep& bench, std::size_t size, unsigned priority,
                          std::uint32_t destination) {
    TestFrame frame = noise(bench, size);
    const bool is_tagged = bench.chance(0.5);
    frame.put(12, is_tagged ? 0x8100 : 0x0800);
    if (is_tagged) frame.put(16, 0x0800);
    std::uint8_t& holder = frame.bytes[is_tagged ? 14 : frame.ip() + kService];
    holder = static_cast<std::uint8_t>((holder & 0x1F) | priority << 5);
    frame.bytes[frame.ip()] = 0x45;
    frame.put(frame.ip() + kLength, size - frame.ip() - bench.up_to(4));
    frame.put(frame.ip() + kDestination, destination >> 16);
    frame.put(frame.ip() + kDestination + 2, destination);
    frame.seal();
    return frame;
  }

  /// A PFC frame that pauses each of the enabled priorities for the same time.
  static TestFrame pause(Lockstep& bench, unsigned enabled, unsigned quanta) {
    TestFrame frame = noise(bench, kMinBytes);
    frame.put(0, 0x0180).put(2, 0xC200).put(4, 1).put(12, 0x8808).put(14, 0x0101).put(16, enabled);
    for (unsigned priority = 0; priority < 8; ++priority) {
      if ((enabled >> priority & 1U) != 0) frame.put(18 + 2 * priority, quanta);
    }
    return frame;
  }

  static TestFrame noise(Lockstep& bench, std::size_t size) {
    TestFrame frame;
    while (frame.bytes.size() < size)
      frame.bytes.push_back(static_cast<std::uint8_t>(bench.below(256)));
    return frame;
  }

  unsigned word(std::size_t at) const { return bytes.at(at) << 8 | bytes.at(at + 1); }
  TestFrame& put(std::size_t at, std::uint64_t value) {
    bytes.at(at) = static_cast<std::uint8_t>(value >> 8);
    bytes.at(at + 1) = static_cast<std::uint8_t>(value);
    return *this;
  }
  bool is_tagged() const { return word(12) == 0x8100; }
  std::size_t ip() const { return is_tagged() ? 18 : 14; }
  unsigned ecn() const { return bytes[ip() + kService] & 3U; }
  bool may_be_marked() const { return ecn() == 1 || ecn() == 2; }
  std::size_t beats() const { return (bytes.size() + 63) / 64; }
  /// The value of `tkeep` for a beat.
  std::uint64_t keep(std::size_t beat) const {
    return beat + 1 < beats() ? UINT64_MAX : UINT64_MAX >> (64 * beats() - bytes.size());
  }
  /// Writes the first `count` bytes of a beat to a pin, starting at the pin's byte `from`.
  void drive(std::size_t beat, const Pin& pin, std::size_t from, std::size_t count) const {
    for (std::size_t at = 0; at < count; ++at)
      pin.bytes()[from + at] = 64 * beat + at < bytes.size() ? bytes[64 * beat + at] : 0;
  }

  /// Computes the IP header's checksum again.
  void seal() {
    put(ip() + kChecksum, 0);
    unsigned sum = 0;
    for (std::size_t at = 0; at < 20; at += 2) sum += word(ip() + at);
    while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
    put(ip() + kChecksum, ~sum);
  }

  void mark() {
    bytes[ip() + kService] |= 3;
    seal();
  }

  /// Changes the headers to those of a frame trimmed to `size`, but does not remove any bytes.
  void relabel_as_trimmed(std::size_t size, unsigned dscp) {
    bytes[ip() + kService] = static_cast<std::uint8_t>(dscp << 2 | ecn());
    if (is_tagged()) bytes[14] = static_cast<std::uint8_t>((bytes[14] & 0x1F) | dscp >> 3 << 5);
    put(ip() + kLength, size - ip());
    seal();
  }

  std::vector<std::uint8_t> bytes;
};

}  // namespace weft::test
