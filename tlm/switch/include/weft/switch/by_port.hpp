#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <weft/wire/address.hpp>

namespace weft {

/// A value for each port of a switch. Ports with the same settings are of one kind, and share one
/// value. It is empty if no `[switch.class]` table gives any port or priority its own settings.
template <class Value>
struct ByPort {
  bool empty() const { return kinds.empty(); }
  std::size_t kind_of(PortId port) const {
    return port < kind_of_port.size() ? kind_of_port[port] : 0;
  }
  const Value& operator[](PortId port) const { return kinds[kind_of(port)]; }

  std::vector<Value> kinds{};  ///< the first is for ports that no table lists
  std::vector<std::uint16_t> kind_of_port{};
};

class Settings;

/// Returns the lowest port that a `[switch.class.NAME]` table lists, or 0 if the table applies to
/// all ports.
std::int64_t lowest_port_of_class(const Settings& settings, const std::string& name);

}  // namespace weft
