#pragma once

#include <weft/base/released.hpp>
#include <weft/link/credit_manager.hpp>
#include <weft/link/held_packet.hpp>
#include <weft/link/protocol.hpp>

namespace weft {

class Port;

template <>
struct ReleasedMembers<Port> {
  class Diversion;

  std::int64_t credits_available(Lane lane) const;
  std::int64_t free_blocks(Lane lane) const;
  LinkInterface& divert_to(LinkInterface& tap);
  void divert(LinkEndpoint& endpoint);
};

}  // namespace weft

#include_next <weft/link/port.hpp>

namespace weft {

/// Implements `divert`. Once the sockets are bound, it connects the far port to another endpoint.
/// It is never freed.
class ReleasedMembers<Port>::Diversion : public sc_core::sc_module {
 public:
  Diversion(const sc_core::sc_module_name& name, Port& port, LinkEndpoint& endpoint)
      : sc_module(name), port_(port), endpoint_(endpoint) {}

 private:
  void start_of_simulation() override { dynamic_cast<Port&>(*port_.peer_).connect(endpoint_); }

  Port& port_;
  LinkEndpoint& endpoint_;
};

inline std::int64_t ReleasedMembers<Port>::credits_available(Lane lane) const {
  return static_cast<const Port&>(*this).flow_control().credits(lane);
}

inline std::int64_t ReleasedMembers<Port>::free_blocks(Lane lane) const {
  return static_cast<const Port&>(*this).flow_control().free_blocks(lane);
}

inline LinkInterface& ReleasedMembers<Port>::divert_to(LinkInterface& tap) {
  LinkInterface& peer = *static_cast<Port&>(*this).peer_;
  static_cast<Port&>(*this).connect(tap);
  return peer;
}

inline void ReleasedMembers<Port>::divert(LinkEndpoint& endpoint) {
  new Diversion(sc_core::sc_gen_unique_name("diversion"), static_cast<Port&>(*this), endpoint);
}

}  // namespace weft
