#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <weft/wire/address.hpp>

namespace weft {

/// A value for each port of a switch, which the ports that are alike share. It is empty if no
/// [switch.class] table tells ports or priorities apart.
template <class Value>
struct ByPort {
  bool empty() const { return kinds.empty(); }
  std::size_t kind_of(PortId port) const {
    return port < kind_of_port.size() ? kind_of_port[port] : 0;
  }
  const Value& operator[](PortId port) const { return kinds[kind_of(port)]; }

  std::vector<Value> kinds{};  ///< the first is for the ports that no table names
  std::vector<std::uint16_t> kind_of_port{};
};

class Settings;

/// Of the ports that a [switch.class.NAME] table lists; 0 if it holds for all.
std::int64_t lowest_port_of_class(const Settings& settings, const std::string& name);

}  // namespace weft
