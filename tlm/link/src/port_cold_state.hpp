#pragma once

#include <memory>

#include <weft/base/fifo.hpp>
#include <weft/link/device.hpp>
#include <weft/link/flit_receiver.hpp>
#include <weft/link/flit_sender.hpp>
#include <weft/link/port.hpp>

namespace weft {

/// The value of an inlet's `header_ps` after `Port::arrive_at_head`.
constexpr std::uint32_t kAtHeadPs = 1;

/// The state that an ordinary packet does not need. It is kept apart, so that Port's own state
/// fills fewer cache lines.
struct Port::ColdState {
  Device& device;
  Random random;
  std::unique_ptr<BlockName> name{};
  std::unique_ptr<LinkSockets> sockets{};
  const QosConfig* qos = &device.link().qos;
  ErrorRate errors{};  ///< the errors that faults have injected
  std::unique_ptr<LinkRetry> retry{};
  Picoseconds held_back_until_ps = 0;
  Stopwatch held_back{};
  Stopwatch without_room{};
  bool is_last_packet_kept = false;  ///< the retry holds a copy of the last packet
  /// With a retry: the tail times of the packets whose CRC the peer itself has stomped.
  Fifo<Picoseconds> stomped_tails{};
  std::unique_ptr<PacketHeaders> last_sent{};  ///< only if the device has a watcher
  std::unique_ptr<FlitSender> flit_sender{};
  std::unique_ptr<FlitReceiver> flit_receiver{};
};

}  // namespace weft
