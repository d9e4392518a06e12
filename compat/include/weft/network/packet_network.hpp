#pragma once

#include <weft/base/released.hpp>
#include <weft/fabric/aggregator.hpp>
#include <weft/fabric/flow.hpp>
#include <weft/fabric/nvlink.hpp>
#include <weft/fabric/verifier.hpp>
#include <weft/hca/hca.hpp>
#include <weft/link/link_checker.hpp>
#include <weft/switch/switch.hpp>

namespace weft {

class PacketNetwork;

template <>
struct ReleasedMembers<PacketNetwork> {
  template <class Kind>
  std::vector<Kind*> all() const;

  std::vector<Hca*> hosts() const;
  std::vector<Switch*> switches() const;
  const Switch& switch_at(NodeId node) const;
  Device& device(NodeId node);
  const Device& device(NodeId node) const;
  std::int64_t packets_held() const;
  void let_switches_run_apart();
  Aggregator& aggregator();
  const Aggregator& aggregator() const;
  Nvlink& nvlink();
  const Nvlink& nvlink() const;
  Verifier& verifier();
  const Verifier& verifier() const;
  std::int64_t reroutes() const;
  const CargoHold& cargo() const;
  std::vector<std::string> violations() const;
};

}  // namespace weft

#include_next <weft/network/packet_network.hpp>

namespace weft {

using Fabric = PacketNetwork;

template <class Kind>
std::vector<Kind*> ReleasedMembers<PacketNetwork>::all() const {
  std::vector<Kind*> found;
  for (const auto& device : static_cast<const PacketNetwork&>(*this).devices_) {
    if (auto* one = dynamic_cast<Kind*>(device.get())) found.push_back(one);
  }
  return found;
}

inline std::vector<Hca*> ReleasedMembers<PacketNetwork>::hosts() const { return all<Hca>(); }

inline std::vector<Switch*> ReleasedMembers<PacketNetwork>::switches() const {
  return all<Switch>();
}

inline const Switch& ReleasedMembers<PacketNetwork>::switch_at(NodeId node) const {
  return dynamic_cast<const Switch&>(static_cast<const PacketNetwork&>(*this).node(node));
}

inline Device& ReleasedMembers<PacketNetwork>::device(NodeId node) {
  return dynamic_cast<Device&>(static_cast<PacketNetwork&>(*this).node(node));
}

inline const Device& ReleasedMembers<PacketNetwork>::device(NodeId node) const {
  return dynamic_cast<const Device&>(static_cast<const PacketNetwork&>(*this).node(node));
}

inline std::int64_t ReleasedMembers<PacketNetwork>::packets_held() const {
  return static_cast<const PacketNetwork&>(*this).activity().packets_held;
}

inline void ReleasedMembers<PacketNetwork>::let_switches_run_apart() {
  static_cast<PacketNetwork&>(*this).run_alone();
}

inline Aggregator& ReleasedMembers<PacketNetwork>::aggregator() {
  return static_cast<PacketNetwork&>(*this).aggregation_;
}

inline const Aggregator& ReleasedMembers<PacketNetwork>::aggregator() const {
  return static_cast<const PacketNetwork&>(*this).aggregation_;
}

inline Nvlink& ReleasedMembers<PacketNetwork>::nvlink() {
  return static_cast<PacketNetwork&>(*this).partitions_.front().nvlink;
}

inline const Nvlink& ReleasedMembers<PacketNetwork>::nvlink() const {
  return static_cast<const PacketNetwork&>(*this).partitions_.front().nvlink;
}

inline Verifier& ReleasedMembers<PacketNetwork>::verifier() {
  return static_cast<PacketNetwork&>(*this).partitions_.front().software->memory;
}

inline const Verifier& ReleasedMembers<PacketNetwork>::verifier() const {
  return static_cast<const PacketNetwork&>(*this).partitions_.front().software->memory;
}

inline std::int64_t ReleasedMembers<PacketNetwork>::reroutes() const {
  return static_cast<const PacketNetwork&>(*this).partitions_.front().faults.reroutes();
}

inline const CargoHold& ReleasedMembers<PacketNetwork>::cargo() const {
  return static_cast<const PacketNetwork&>(*this).partitions_.front().payloads;
}

inline std::vector<std::string> ReleasedMembers<PacketNetwork>::violations() const {
  return static_cast<const PacketNetwork&>(*this)
      .snapshot(static_cast<const PacketNetwork&>(*this).scheduler().now())
      .violations;
}

}  // namespace weft
