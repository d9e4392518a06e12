#pragma once

#include <optional>

#include <weft/base/measurements.hpp>
#include <weft/transport/endpoint.hpp>

namespace weft {

/// The services that the transport provides to a ReceiverControl.
class CnpSender {
 public:
  /// Sends a congestion notification packet (CNP) to the peer of an open queue pair. The peer's
  /// CongestionControl receives `word`. If no priority is given, the CNP has the connection's
  /// priority.
  virtual void send_cnp(QueuePairNumber number, std::uint32_t word, Picoseconds delay_ps,
                        std::optional<Priority> priority) = 0;
  /// Schedules a call of ReceiverControl::on_timer.
  virtual void wake_at(Picoseconds time) = 0;

 protected:
  ~CnpSender() = default;
};

/// The receiving side of congestion control, for all the connections of one adapter.
class ReceiverControl : public Block {
 public:
  /// A data packet or a read request has arrived.
  virtual void on_packet(const Connection& connection, const Packet& packet, Picoseconds now) = 0;
  virtual void on_close(const Connection& /*connection*/) {}
  virtual void on_timer(Picoseconds /*now*/) {}
};

}  // namespace weft
