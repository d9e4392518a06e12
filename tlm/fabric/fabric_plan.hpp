#pragma once

#include <vector>

#include <weft/base/finding.hpp>
#include <weft/fabric/faults.hpp>
#include <weft/fabric/topology.hpp>
#include <weft/hca/hca_config.hpp>
#include <weft/switch/route_table.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// All that is known of a fabric before time zero, checked. It needs no SystemC.
struct FabricPlan {
  /// Throws InputError if the fabric cannot be built.
  explicit FabricPlan(const Settings& settings);

  std::vector<PortConfig> ports_of(NodeId node) const;

  /// Throws ValueError unless the fabric can carry the message.
  void check(const Message& message) const;

  std::uint64_t seed;
  bool checks_links;
  LinkConfig link;
  SwitchConfig switch_config;
  HcaConfig hca_config;
  Topology topology;
  std::vector<SlowHost> slow_hosts;
  std::vector<RouteTable> routes;
  /// The memory ledgers, and warnings about settings under which a lossless priority can drop.
  Findings findings;
  /// The largest frames that every switch can admit when it is empty.
  Bytes admissible_lossless_bytes = kLargestMessageBytes;
  Bytes admissible_lossy_bytes = kLargestMessageBytes;
};

}  // namespace weft
