#pragma once

#include <weft/base/released.hpp>
#include <weft/link/cargo.hpp>
#include <weft/link/event_wheel.hpp>

namespace weft {

class Device;

template <>
struct ReleasedMembers<Device> {
  EventWheel& wheel() const;
  CargoHold& cargo() const;
  ClientId client() const;
};

}  // namespace weft

#include_next <weft/link/device.hpp>

namespace weft {

inline EventWheel& ReleasedMembers<Device>::wheel() const {
  return static_cast<EventWheel&>(static_cast<const Device&>(*this).scheduler());
}

inline CargoHold& ReleasedMembers<Device>::cargo() const {
  return static_cast<const Device&>(*this).payloads();
}

inline ClientId ReleasedMembers<Device>::client() const {
  return static_cast<const Device&>(*this).actor();
}

/// Gives a block, which is a plain class, a name in the SystemC hierarchy.
template <class Part>
class Named : public Part, public sc_core::sc_object {
 public:
  template <class... Arguments>
  explicit Named(const char* name, Arguments&&... arguments)
      : Part(std::forward<Arguments>(arguments)...), sc_object(name) {}
  const char* kind() const override { return "weft_block"; }
};

}  // namespace weft
