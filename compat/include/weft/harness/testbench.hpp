#pragma once

#include <weft/base/released.hpp>
#include <weft/network/packet_network.hpp>

namespace weft {

class Testbench;

template <>
struct ReleasedMembers<Testbench> {
  Fabric& fabric();
  const Fabric& fabric() const;
};

}  // namespace weft

#include_next <weft/harness/testbench.hpp>

namespace weft {

inline Fabric& ReleasedMembers<Testbench>::fabric() {
  return static_cast<Testbench&>(*this).packet_network();
}

inline const Fabric& ReleasedMembers<Testbench>::fabric() const {
  return static_cast<const Testbench&>(*this).packet_network();
}

}  // namespace weft
