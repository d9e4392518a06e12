#include "switch_scoreboard.hpp"

#include <algorithm>
#include <cstring>

#include <weft/wire/frame_codec.hpp>
#include <weft/wire/packet_frames.hpp>

#include "switch_settings.hpp"

namespace weft {
namespace {

int bytes_that_differ(const SwitchFrame& frame, const std::uint8_t* beat) {
  int count = 0;
  for (std::size_t at = 0; at < std::min<std::size_t>(frame.octets.size(), kBeatBytes); ++at) {
    const int ignored =
        at == PacketSwitchScoreboard::kFecnByte ? PacketSwitchScoreboard::kFecnBit : 0;
    count += ((frame.octets[at] ^ beat[at]) & ~ignored) != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

std::shared_ptr<const SwitchFrame> PacketSwitchScoreboard::add(const LinkConfig& link,
                                                               PortId ingress,
                                                               const Packet& packet) {
  RdmaFrame frame = frame_of(packet, link.framing, link.lane_of(packet));
  for (std::size_t at = 0; !packet.moves_bytes() && at < frame.payload.size();
       at += sizeof filler_) {
    const std::uint64_t word = mix_bits(++filler_);
    std::memcpy(&frame.payload[at], &word, std::min(sizeof word, frame.payload.size() - at));
  }
  frame.transport.partition_key = ++serial_;
  Octets octets = encode(WireFrame{std::move(frame)});
  append_link_crc(Protocol::kInfiniband, octets);
  return frames_.emplace_back(std::make_shared<SwitchFrame>(
      SwitchFrame{packet, ingress, routes_.at(packet.destination), std::move(octets)}));
}

/// Packets that share an ingress and a lane, and have no other exit, must leave in order.
std::shared_ptr<const SwitchFrame> PacketSwitchScoreboard::take(PortId egress,
                                                                const std::uint8_t* beat) {
  std::array<LaneMask, 64> held_up{};  // by ingress
  auto best = frames_.end();
  std::int64_t fewest = kBeatBytes + 1;
  for (auto at = frames_.begin(); at != frames_.end() && fewest > 0; ++at) {
    const SwitchFrame& frame = **at;
    const int lane = frame.octets[0] >> 4;
    if ((frame.exits >> egress & 1) == 0 || has_lane(held_up[frame.ingress], lane)) continue;
    if (frame.has_one_exit()) held_up[frame.ingress] |= lane_bit(lane);
    if (const int differing = bytes_that_differ(frame, beat); differing < fewest) {
      fewest = differing;
      best = at;
    }
  }
  if (best == frames_.end()) return nullptr;
  std::shared_ptr<const SwitchFrame> frame = std::move(*best);
  frames_.erase(best);
  return frame;
}

}  // namespace weft
