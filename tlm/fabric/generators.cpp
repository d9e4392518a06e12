// The regular topologies. Hosts are numbered leaf by leaf, and take a leaf's lowest ports.

#include <fmt/core.h>

#include <weft/base/settings.hpp>
#include <weft/fabric/topology.hpp>

namespace weft {
namespace {

const IntegerParameter kHosts = declare("fabric.hosts", "8", "Hosts on the switch.")
                                    .between("2", "4096")
                                    .when("fabric.topology", {"single_switch"});

const IntegerParameter kLeaves = declare("fabric.leaves", "4", "Leaf switches.")
                                     .between("1", "4096")
                                     .when("fabric.topology", {"leaf_spine"});

const IntegerParameter kSpines =
    declare("fabric.spines", "4", "Spine switches, each with one link to every leaf.")
        .between("1", "4095")
        .when("fabric.topology", {"leaf_spine"});

const IntegerParameter kHostsPerLeaf = declare("fabric.hosts_per_leaf", "4", "Hosts on each leaf.")
                                           .between("1", "4095")
                                           .when("fabric.topology", {"leaf_spine"});

const IntegerParameter kRadix =
    declare("fabric.radix", "8", "Ports on each switch; even. A pod has radix^2/4 hosts.")
        .between("2", "256")
        .when("fabric.topology", {"fat_tree"});

const IntegerParameter kPods =
    declare("fabric.pods", "auto", "Pods, up to the radix, which is what `auto` gives.")
        .between("1", "256")
        .or_word("auto")
        .when("fabric.topology", {"fat_tree"});

const RateParameter kUplinkRate =
    declare("fabric.uplink_rate", "auto", "The rate between switches. `auto` is `link.rate`.")
        .between("1Mbps", "6.4Tbps")
        .or_word("auto")
        .when("fabric.topology", {"leaf_spine", "fat_tree"});

NodeId count_of(const Settings& settings, const IntegerParameter& parameter) {
  return static_cast<NodeId>(settings.get(parameter));
}

Cable uplink_cable(const Settings& settings) {
  Cable cable = Cable::from(settings);
  cable.rate = settings.find(kUplinkRate).value_or(cable.rate);
  return cable;
}

void attach_hosts(Topology& topology, NodeId first_leaf, NodeId hosts_per_leaf,
                  const Cable& cable) {
  for (HostId host = 0; host < topology.host_count(); ++host) {
    topology.connect(host, first_leaf + host / hosts_per_leaf, cable);
  }
}

const Topologies::Entry kDirect("direct", [](const Settings& settings) {
  Topology topology(2);
  topology.connect(0, 1, Cable::from(settings));
  return topology;
});

const Topologies::Entry kSingleSwitch("single_switch", [](const Settings& settings) {
  Topology topology(settings.get(kHosts));
  attach_hosts(topology, topology.add_switches("switch", 1), topology.host_count(),
               Cable::from(settings));
  return topology;
});

const Topologies::Entry kLeafSpine("leaf_spine", [](const Settings& settings) {
  const NodeId leaves = count_of(settings, kLeaves);
  const NodeId spines = count_of(settings, kSpines);
  Topology topology(leaves * settings.get(kHostsPerLeaf));
  const NodeId first_leaf = topology.add_switches("leaf", leaves);
  const NodeId first_spine = topology.add_switches("spine", spines);
  attach_hosts(topology, first_leaf, count_of(settings, kHostsPerLeaf), Cable::from(settings));
  const Cable uplink = uplink_cable(settings);
  for (NodeId leaf = 0; leaf < leaves; ++leaf) {
    for (NodeId spine = 0; spine < spines; ++spine) {
      topology.connect(first_leaf + leaf, first_spine + spine, uplink);
    }
  }
  return topology;
});

const Topologies::Entry kFatTree("fat_tree", [](const Settings& settings) {
  const NodeId radix = count_of(settings, kRadix);
  const auto pods = static_cast<NodeId>(settings.find(kPods).value_or(radix));
  if (radix % 2 != 0) {
    throw settings.error(kRadix,
                         {fmt::format("{} is odd, and half of a switch's ports face up", radix),
                          "use an even number"});
  }
  if (pods > radix) {
    throw settings.error(
        kPods, {fmt::format("a core switch of radix {} cannot reach {} pods", radix, pods),
                "use no more pods than the radix"});
  }
  const NodeId half = radix / 2;
  const NodeId tier_size = pods * half;
  Topology topology(std::int64_t{tier_size} * half);
  const NodeId first_leaf = topology.add_switches("leaf", tier_size);
  const NodeId first_spine = topology.add_switches("spine", tier_size);
  const NodeId first_core = topology.add_switches("core", std::int64_t{half} * half);
  attach_hosts(topology, first_leaf, half, Cable::from(settings));
  const Cable uplink = uplink_cable(settings);
  for (NodeId leaf = 0; leaf < tier_size; ++leaf) {
    for (NodeId up = 0; up < half; ++up) {
      topology.connect(first_leaf + leaf, first_spine + leaf / half * half + up, uplink);
    }
  }
  for (NodeId spine = 0; spine < tier_size; ++spine) {
    for (NodeId up = 0; up < half; ++up) {
      topology.connect(first_spine + spine, first_core + spine % half * half + up, uplink);
    }
  }
  return topology;
});

}  // namespace
}  // namespace weft
