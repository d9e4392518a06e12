// The generated topologies: direct, single switch, Clos networks and dragonflies.

#include "generators.hpp"

#include <fmt/format.h>

#include <weft/fabric/detail/clos.hpp>

namespace weft {
namespace {

Declaration count_key(const std::string& name, const std::string& default_text,
                      const std::string& description, std::vector<std::string> topologies) {
  return declare("fabric." + name, default_text, description)
      .between("1", "4096")
      .when("fabric.topology", std::move(topologies));
}

const IntegerParameter kHosts =
    count_key("hosts", "8", "The number of hosts on the switch.", {"single_switch"})
        .between("2", "4096");
const IntegerParameter kLeaves = count_key(
    "leaves", "4", "The number of leaf switches. In a Dragonfly+, it is the number per group.",
    {"leaf_spine", "dragonfly_plus"});
const IntegerParameter kSpines =
    count_key("spines", "4",
              "The number of spine switches, each of which is linked to every leaf. With pods or "
              "groups, it is the number per pod or group.",
              {"leaf_spine", "rail", "dragonfly_plus"});
const IntegerParameter kHostsPerLeaf = count_key(
    "hosts_per_leaf", "4", "The number of hosts on each leaf.", {"leaf_spine", "dragonfly_plus"});
const IntegerParameter kRadix =
    count_key("radix", "8",
              "The number of ports on each switch, before oversubscription and parallel links add "
              "more. It must be even.",
              {"fat_tree"})
        .between("2", "256");
const IntegerParameter kPods =
    count_key("pods", "auto",
              "The number of pods, which may not exceed the radix. `auto` is the radix.",
              {"fat_tree"})
        .or_word("auto");
const FlagParameter kPackedCore =
    declare("fabric.packed_core", "false",
            "If there are fewer pods than the radix, this uses fewer core switches, each with "
            "several links to each of its spines.")
        .when("fabric.topology", {"fat_tree"});
const IntegerParameter kOversubscription =
    count_key("oversubscription", "1",
              "Multiplies the radix/2 hosts of each leaf by this factor, without adding uplinks.",
              {"fat_tree"});
const IntegerParameter kParallelLinks =
    count_key("parallel_links", "1", "The number of links between each pair of linked switches.",
              {"leaf_spine", "fat_tree", "rail", "mesh", "torus"});
const IntegerParameter kServers = count_key(
    "servers", "4", "The number of GPU servers. Host n is GPU n mod gpus_per_server of its server.",
    {"rail"});
const IntegerParameter kRailGpus = count_key(
    "gpus_per_server", "8", "The number of hosts in a server. Each is on its own rail.", {"rail"});
const IntegerParameter kServersPerLeaf = count_key(
    "servers_per_leaf", "32", "The number of servers that share a leaf on each rail.", {"rail"});
const ChoiceParameter kTiers = declare("fabric.tiers", "2",
                                       "The number of switch tiers. With 3, the leaves and spines "
                                       "form pods, and core switches join the pods.")
                                   .one_of({"2", "3"})
                                   .when("fabric.topology", {"rail"});
const IntegerParameter kServersPerPod =
    count_key("servers_per_pod", "auto",
              "The number of servers in a pod, which must be a multiple of `servers_per_leaf`. "
              "`auto` gives a spine as many leaves as a leaf has servers, in whole sets of rails.",
              {"rail"})
        .or_word("auto")
        .when("fabric.tiers", {"3"});
const IntegerParameter kCoresPerSpine =
    count_key("cores_per_spine", "auto",
              "The number of core switches that the n-th spines of all pods share. `auto` is the "
              "number of leaves on a spine.",
              {"rail"})
        .or_word("auto")
        .when("fabric.tiers", {"3"});
const IntegerParameter kHostsPerSwitch = count_key(
    "hosts_per_switch", "2", "The number of hosts on each switch.", {"dragonfly", "mesh", "torus"});
const IntegerParameter kSwitchesPerGroup = count_key(
    "switches_per_group", "4",
    "The number of switches in a group. They are all linked to each other.", {"dragonfly"});
const IntegerParameter kGlobalLinks = count_key(
    "global_links", "2",
    "The number of links from each switch, or from each Dragonfly+ spine, to other groups. The "
    "fabric has as many groups as these links can join, with one link between each pair of groups.",
    {"dragonfly", "dragonfly_plus"});

const RateParameter kUplinkRate =
    declare("fabric.uplink_rate", "auto",
            "The rate of the links between switches. `auto` is `link.rate`.")
        .between("1Mbps", "6.4Tbps")
        .or_word("auto")
        .unless("fabric.topology", {"direct", "single_switch", "file"});

const LengthParameter kGlobalLength =
    declare("fabric.global_length", "auto",
            "The length of a link between groups. `auto` is the length of the other links.")
        .between("0m", "40000km")
        .or_word("auto")
        .when("fabric.topology", {"dragonfly", "dragonfly_plus"});

Clos clos_of(const Settings& settings) {
  Clos clos;
  clos.leaf_links = clos.core_links = settings.get(kParallelLinks);
  clos.cables = {Cable::from(settings), uplink_cable(settings), uplink_cable(settings)};
  return clos;
}

/// Adds a dragonfly's global links. A group's global ports lead, in order, to the groups after it.
void join_groups(Topology& topology, const Settings& settings, NodeId first_switch,
                 NodeId switches_per_group) {
  const auto links = static_cast<NodeId>(settings.get(kGlobalLinks));
  const NodeId groups = switches_per_group * links + 1;
  Cable cable = uplink_cable(settings);
  if (const auto metres = settings.find(kGlobalLength)) cable.delay_ps = Cable::delay_of(*metres);
  const auto holder = [&](NodeId group, NodeId other) {
    return first_switch + group * switches_per_group +
           (other + groups - group - 1) % groups / links;
  };
  for (NodeId group = 0; group < groups; ++group) {
    for (NodeId other = group + 1; other < groups; ++other)
      topology.connect(holder(group, other), holder(other, group), cable);
  }
  topology.shape = Topology::Shape::kDragonfly;
}

void assign_groups(Topology& topology, NodeId first, std::int64_t groups, std::int64_t per_group) {
  for (NodeId i = 0; i < groups * per_group; ++i)
    topology.node(first + i).group = static_cast<std::uint16_t>(i / per_group);
}

const Topologies::Shipped kDirect("direct", [](const Settings& settings) {
  Topology topology(2);
  topology.connect(0, 1, Cable::from(settings));
  return topology;
});

const Topologies::Shipped kSingleSwitch("single_switch", [](const Settings& settings) {
  Topology topology(settings.get(kHosts));
  const NodeId only = topology.add_switches("switch", 1);
  const Cable cable = Cable::from(settings);
  for (HostId host = 0; host < topology.host_count(); ++host) topology.connect(host, only, cable);
  return topology;
});

const Topologies::Shipped kLeafSpine("leaf_spine", [](const Settings& settings) {
  Clos clos = clos_of(settings);
  clos.leaves_per_pod = settings.get(kLeaves);
  clos.spines_per_pod = settings.get(kSpines);
  clos.hosts_per_leaf = settings.get(kHostsPerLeaf);
  return clos.build();
});

const Topologies::Shipped kFatTree("fat_tree", [](const Settings& settings) {
  const std::int64_t radix = settings.get(kRadix);
  Clos clos = clos_of(settings);
  clos.pods = settings.find(kPods).value_or(radix);
  if (radix % 2 != 0) {
    throw settings.error(kRadix,
                         {fmt::format("{} is odd, and half of a switch's ports face up", radix),
                          "use an even number"});
  }
  if (clos.pods > radix) {
    throw settings.error(
        kPods, {fmt::format("a core switch of radix {} cannot reach {} pods", radix, clos.pods),
                "use no more pods than the radix"});
  }
  clos.leaves_per_pod = clos.spines_per_pod = clos.cores_per_spine = radix / 2;
  if (settings.get(kPackedCore)) {
    // A spine's uplinks go to its cores in equal bundles. Each core takes one bundle from each pod.
    std::int64_t bundle = std::min(radix / clos.pods, radix / 2);
    while (radix / 2 % bundle != 0) --bundle;
    clos.cores_per_spine /= bundle;
    clos.core_links *= bundle;
  }
  clos.hosts_per_leaf = radix / 2 * settings.get(kOversubscription);
  return clos.build();
});

/// Divides a rail fabric into pods. A pod has all the rails of its servers. The last pod may have
/// fewer servers.
void divide_into_pods(Clos& clos, const Settings& settings, std::int64_t gpus,
                      std::int64_t servers_per_leaf) {
  const std::int64_t servers_per_pod =
      settings.find(kServersPerPod)
          .value_or(std::max<std::int64_t>(1, servers_per_leaf / gpus) * servers_per_leaf);
  if (servers_per_pod % servers_per_leaf != 0) {
    throw settings.error(kServersPerPod, {fmt::format("{} servers do not fill leaves of {}",
                                                      servers_per_pod, servers_per_leaf),
                                          "use a multiple of fabric.servers_per_leaf"});
  }
  clos.pods = divide_up(settings.get(kServers), servers_per_pod);
  clos.leaves_per_pod = std::min(clos.leaves_per_pod, servers_per_pod / servers_per_leaf * gpus);
  clos.cores_per_spine = settings.find(kCoresPerSpine).value_or(clos.leaves_per_pod);
}

const Topologies::Shipped kRail("rail", [](const Settings& settings) {
  const std::int64_t gpus = settings.get(kRailGpus);
  const std::int64_t servers_per_leaf = settings.get(kServersPerLeaf);
  Clos clos = clos_of(settings);
  clos.leaves_per_pod = divide_up(settings.get(kServers), servers_per_leaf) * gpus;
  clos.spines_per_pod = settings.get(kSpines);
  Topology topology(settings.get(kServers) * gpus);
  const NodeId first_leaf = topology.add_switches("leaf", clos.leaves_per_pod);
  if (settings.get(kTiers) == "3") divide_into_pods(clos, settings, gpus, servers_per_leaf);
  for (HostId host = 0; host < topology.host_count(); ++host) {
    topology.connect(
        host, first_leaf + static_cast<NodeId>(host / gpus / servers_per_leaf * gpus + host % gpus),
        clos.cables[0]);
  }
  clos.add_upper_tiers(topology, first_leaf);
  topology.servers.gpus = static_cast<HostId>(gpus);
  topology.servers.has_lone_gpus = gpus == 1;
  return topology;
});

const Topologies::Shipped kDragonfly("dragonfly", [](const Settings& settings) {
  const std::int64_t per_group = settings.get(kSwitchesPerGroup);
  const std::int64_t groups = per_group * settings.get(kGlobalLinks) + 1;
  const std::int64_t hosts_per_switch = settings.get(kHostsPerSwitch);
  const Clos cables = clos_of(settings);
  Topology topology(groups * per_group * hosts_per_switch);
  const NodeId first = topology.add_switches("switch", groups * per_group);
  Topology::check_link_count(topology.host_count() +
                             groups * per_group * (per_group - 1 + settings.get(kGlobalLinks)) / 2);
  assign_groups(topology, first, groups, per_group);
  for (HostId host = 0; host < topology.host_count(); ++host) {
    topology.connect(host, first + static_cast<NodeId>(host / hosts_per_switch), cables.cables[0]);
  }
  for (NodeId a = first; a < topology.node_count(); ++a) {
    for (NodeId b = a + 1; (b - first) % per_group != 0; ++b)
      topology.connect(a, b, cables.cables[1]);
  }
  join_groups(topology, settings, first, static_cast<NodeId>(per_group));
  return topology;
});

const Topologies::Shipped kDragonflyPlus("dragonfly_plus", [](const Settings& settings) {
  Clos clos = clos_of(settings);
  clos.leaves_per_pod = settings.get(kLeaves);
  clos.spines_per_pod = settings.get(kSpines);
  clos.hosts_per_leaf = settings.get(kHostsPerLeaf);
  clos.pods = clos.spines_per_pod * settings.get(kGlobalLinks) + 1;
  Topology topology = clos.build();
  const NodeId first_spine =
      topology.host_count() + static_cast<NodeId>(clos.pods * clos.leaves_per_pod);
  assign_groups(topology, topology.host_count(), clos.pods, clos.leaves_per_pod);
  assign_groups(topology, first_spine, clos.pods, clos.spines_per_pod);
  join_groups(topology, settings, first_spine, static_cast<NodeId>(clos.spines_per_pod));
  return topology;
});

}  // namespace

Cable uplink_cable(const Settings& settings) {
  Cable cable = Cable::from(settings);
  if (const auto rate = settings.find(kUplinkRate))
    cable.rate = Cable::data_rate(settings, kUplinkRate.declaration().key, *rate);
  return cable;
}

}  // namespace weft
