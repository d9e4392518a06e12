#pragma once

#include <list>
#include <memory>
#include <vector>

#include <weft/link/link_config.hpp>
#include <weft/wire/frame.hpp>

namespace weft {

/// A packet as it went into the RTL switch.
struct SwitchFrame {
  Packet packet;
  PortId ingress;
  std::uint64_t exits;  ///< the ports by which it may leave, a bit each
  Octets octets;

  bool has_one_exit() const { return (exits & (exits - 1)) == 0; }
};

/// Keeps the packets that have gone into the RTL InfiniBand switch and have not begun to come out.
/// It encodes each packet as a frame, and recognises the frame at an output by its first beat.
class PacketSwitchScoreboard {
 public:
  /// Where FECN is in a frame's first beat. Every other bit must come out as it went in.
  static constexpr std::size_t kFecnByte = 12;
  static constexpr std::uint8_t kFecnBit = 0x80;

  /// `routes` gives, for each host, a mask of the ports that lead to it.
  explicit PacketSwitchScoreboard(std::vector<std::uint64_t> routes) : routes_(std::move(routes)) {}

  const std::vector<std::uint64_t>& routes() const { return routes_; }

  /// Encodes a packet and keeps it. A packet with no data gets a pseudo-random payload. The frame's
  /// partition key is a serial number, because copies of a packet that enter by different ports
  /// would otherwise look alike.
  std::shared_ptr<const SwitchFrame> add(const LinkConfig& link, PortId ingress,
                                         const Packet& packet);

  /// Removes and returns the frame that starts with this beat. Of the frames that may leave next by
  /// the port, that is the one most like the beat. Returns null if no frame may leave there.
  std::shared_ptr<const SwitchFrame> take(PortId egress, const std::uint8_t* beat);

  bool is_empty() const { return frames_.empty(); }

 private:
  std::vector<std::uint64_t> routes_;
  std::list<std::shared_ptr<const SwitchFrame>> frames_;  ///< the oldest first
  std::uint64_t filler_ = 0;
  std::uint16_t serial_ = 0;
};

}  // namespace weft
