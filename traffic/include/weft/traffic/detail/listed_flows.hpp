#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// A source of flows that a scenario lists one by one. A message's tag, unless it is 0, is the
/// flow's identity.
class ListedFlows final : public ListSource {
 public:
  using ListSource::ListSource;

  bool couples_hosts() const override { return false; }
  std::optional<FlowIdentity> identity_of(const Message& message) const override {
    return message.tag == 0 ? std::nullopt : std::optional(message.tag);
  }
};

}  // namespace weft
