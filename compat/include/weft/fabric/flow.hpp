#pragma once

#include <weft/network/network.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// Release 0.1's observer, which is notified of each delivery as a Packet.
class FlowObserver : public NetworkObserver {
 public:
  /// Only the packet's group, payload size and sending time are filled in.
  virtual void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) = 0;

 private:
  void on_delivered(const Delivery& delivery, Picoseconds now) final {
    Packet packet;
    packet.group = delivery.group;
    packet.payload_bytes = static_cast<std::uint16_t>(delivery.bytes);
    packet.sent_ps = delivery.sent_ps;
    on_delivery(packet, delivery.arrived_ps, now);
  }
};

}  // namespace weft
