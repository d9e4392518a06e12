#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// Flows that are given one by one. A message's tag is its identity, unless that is 0.
class ListedFlows final : public ListSource {
 public:
  using ListSource::ListSource;

  bool couples_hosts() const override { return false; }
  std::optional<FlowIdentity> identity_of(const Message& message) const override {
    return message.tag == 0 ? std::nullopt : std::optional(message.tag);
  }
};

}  // namespace weft
