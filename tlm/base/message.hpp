#pragma once

#include <cstdint>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

using HostId = std::uint32_t;

/// An Ethernet priority (0 to 7) or an InfiniBand service level (0 to 15).
using Priority = std::uint8_t;

enum class Operation : std::uint8_t { kWrite, kSend };
enum class Transport : std::uint8_t { kReliable, kDatagram };

constexpr Bytes kLargestMessageBytes = Bytes{1} << 44;

/// What an application hands to an adapter. A message that has been posted is a flow.
struct Message {
  HostId source = 0;
  HostId destination = 0;
  Bytes bytes = 0;
  Picoseconds start_ps = 0;
  Operation operation = Operation::kWrite;
  Transport transport = Transport::kReliable;
  /// Unset, the fabric's default: its first lossless priority, or service level 0.
  std::optional<Priority> priority{};
  /// Messages of a group and priority may share a queue pair: one for each destination if they are
  /// reliable, or one for the host if they are datagrams. Otherwise each message opens its own.
  bool shares_queue_pair = false;
  /// The number of the traffic source, under which the statistics are kept.
  std::uint16_t group = 0;
};

}  // namespace weft
