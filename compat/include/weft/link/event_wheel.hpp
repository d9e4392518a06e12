#pragma once

#include <systemc>

#include <weft/base/released.hpp>
#include <weft/link/event.hpp>

namespace weft {

class EventWheel;

template <>
struct ReleasedMembers<EventWheel> {
  ClientId add_client(EventClient& client);
  sc_core::sc_time delay_until(Picoseconds time) const;
};

}  // namespace weft

#include_next <weft/link/event_wheel.hpp>

namespace weft {

inline ClientId ReleasedMembers<EventWheel>::add_client(EventClient& client) {
  return static_cast<EventWheel&>(*this).add(client, EventPhase::kModules);
}

inline sc_core::sc_time ReleasedMembers<EventWheel>::delay_until(Picoseconds time) const {
  return to_sc_time(time - static_cast<const EventWheel&>(*this).kernel_time());
}

}  // namespace weft
