#pragma once

// The bytes that a model's frames stand for. CRCs are zero, and Ethernet's FCS is left out.

#include <cstdint>
#include <vector>

#include <weft/wire/payload.hpp>
#include <weft/wire/transfer.hpp>

namespace weft {

class Octets : public std::vector<std::uint8_t> {
 public:
  /// Appends the low bytes of a number, the most significant first.
  Octets& put(int bytes, std::uint64_t number);
  Octets& put(const std::vector<std::uint8_t>& more);
};

/// From the base transport header to the ICRC. Without a payload block, the data and address are
/// zeros.
Octets transport_octets(const Packet& packet, const PayloadBlock* payload, ServiceType transport,
                        bool is_roce);

/// `from` and `to` number the devices at the link's ends.
Octets roce_frame(const Packet& packet, const Octets& transport, std::uint32_t from,
                  std::uint32_t to);
Octets pause_frame(const PauseFrame& pause, std::uint32_t from);

Octets infiniband_packet(const Packet& packet, const Octets& transport, Lane lane);
Octets flow_control_packet(const CreditUpdate& update);

}  // namespace weft
