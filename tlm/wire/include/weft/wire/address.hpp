#pragma once

#include <cstdint>

#include <weft/base/message.hpp>

namespace weft {

/// A virtual lane of an InfiniBand link, or a priority of an Ethernet one.
using Lane = std::uint8_t;
/// A set of lanes, with one bit per lane.
using LaneMask = std::uint16_t;
using PortId = std::uint16_t;
/// A set of an adapter's ports, with one bit per port.
using PortMask = std::uint16_t;
using QueuePairNumber = std::uint32_t;

constexpr int kEthernetPriorities = 8;
constexpr int kServiceLevels = 16;
/// InfiniBand's management lane, which carries no data. The value also means "no lane".
constexpr Lane kNoLane = 15;
constexpr int kMaxPorts = 4096;
constexpr PortId kNoPort = kMaxPorts;
constexpr PortId kMaxAdapterPorts = 16;
/// A HostId that names the reduction engine of the switch at the other end of the link.
constexpr HostId kReductionEngine = ~HostId{0};

/// This bit is set in a queue pair's number if the peer chose the number. It is clear in every
/// number that an adapter chooses for itself.
constexpr QueuePairNumber kNamedByPeer = 1U << 23;
/// The queue pair at which a host receives the packets of all its multicast groups.
constexpr QueuePairNumber kMulticastQueuePair = kNamedByPeer - 1;

/// An InfiniBand partition key (P_Key). The low 15 bits are the partition's number, and the top bit
/// says whether the holder is a full member.
using Pkey = std::uint16_t;
constexpr Pkey kFullMember = 0x8000;
constexpr Pkey kDefaultPartition = 0x7FFF;
/// The P_Key of every packet in a fabric that is not partitioned.
constexpr Pkey kDefaultPkey = kFullMember | kDefaultPartition;

/// Makes a UDP source port from random bits. RoCEv2 uses the top quarter of the port range.
constexpr std::uint16_t entropy_from(std::uint64_t random_bits) {
  return static_cast<std::uint16_t>(0xC000 | random_bits >> 50);
}

/// The set that holds only this lane.
constexpr LaneMask lane_bit(int lane) { return static_cast<LaneMask>(1U << lane); }
/// True if the lane is in the set.
constexpr bool has_lane(LaneMask lanes, int lane) { return (unsigned{lanes} >> lane & 1U) != 0; }
/// The lanes that are in the first set and not in the second.
constexpr LaneMask without(LaneMask lanes, LaneMask removed) {
  return static_cast<LaneMask>(lanes & ~removed);
}
/// The lowest lane in a set, which must not be empty.
constexpr Lane lowest_lane(LaneMask lanes) { return static_cast<Lane>(__builtin_ctz(lanes)); }
/// The set without its lowest lane.
constexpr LaneMask without_lowest(LaneMask lanes) {
  return static_cast<LaneMask>(lanes & (lanes - 1));
}

/// The lane that follows `last` in a round robin over a set, which must not be empty.
constexpr Lane next_lane_after(Lane last, LaneMask lanes) {
  const auto later = static_cast<LaneMask>(lanes & ~1U << last);
  return lowest_lane(later != 0 ? later : lanes);
}

/// The set that holds only this port.
constexpr PortMask port_bit(PortId port) { return lane_bit(port); }
/// True if the port is in the set.
constexpr bool has_port(PortMask ports, PortId port) { return (unsigned{ports} >> port & 1U) != 0; }

/// The set of the lanes in a list.
template <class Lanes>
constexpr LaneMask lane_mask(const Lanes& lanes) {
  LaneMask mask = 0;
  for (const auto lane : lanes) mask |= lane_bit(static_cast<int>(lane));
  return mask;
}

/// Lanes 0 to `count` - 1.
constexpr LaneMask first_lanes(int count) { return static_cast<LaneMask>((1U << count) - 1); }

}  // namespace weft
