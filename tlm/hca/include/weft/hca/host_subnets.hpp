#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// The number of an InfiniBand subnet.
using SubnetId = std::uint32_t;

/// The subnet of each host of a fabric that has routers. Copies share one table.
class HostSubnets {
 public:
  /// For a fabric without routers.
  HostSubnets() = default;
  explicit HostSubnets(std::vector<SubnetId> subnet_of_host)
      : subnets_(std::make_shared<const std::vector<SubnetId>>(std::move(subnet_of_host))) {}

  bool has_routers() const { return subnets_ != nullptr; }

  /// True if two hosts are in different subnets. It is false if either address is not that of a
  /// host, such as a multicast group or a reduction engine.
  bool are_apart(HostId one, HostId other) const {
    return subnets_ && one < subnets_->size() && other < subnets_->size() &&
           (*subnets_)[one] != (*subnets_)[other];
  }

 private:
  std::shared_ptr<const std::vector<SubnetId>> subnets_;
};

}  // namespace weft
