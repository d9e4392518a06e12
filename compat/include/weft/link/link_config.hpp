#pragma once

#include <weft/base/released.hpp>
#include <weft/link/packet.hpp>

namespace weft {

struct LinkConfig;

template <>
struct ReleasedMembers<LinkConfig> {
  bool uses_credits() const;
};

}  // namespace weft

#include_next <weft/link/link_config.hpp>

namespace weft {

inline bool ReleasedMembers<LinkConfig>::uses_credits() const {
  return static_cast<const LinkConfig&>(*this).has_credits;
}

}  // namespace weft
