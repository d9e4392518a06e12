#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/harness/detail/signals.hpp>

namespace weft {
namespace {

constexpr int kByteBits = 48;
constexpr int kCreditBits = 12;
/// The keys that give a priority to packets which belong to no traffic table.
const std::set<std::string> kOwnPriorities{"switch.trim.priority", "hca.uet.control_priority"};

}  // namespace

std::vector<PortRef> ports_named(const Topology& topology, const std::string& text) {
  const auto colon = text.find(':');
  const NodeId node = device_named(topology, text.substr(0, colon));
  const std::string wanted = text.substr(colon + 1);
  std::vector<PortRef> ports;
  const auto count = static_cast<PortId>(topology.node(node).ports.size());
  for (PortId id = 0; id < count; ++id) {
    const Topology::Link& link = topology.link({node, id});
    if (colon == std::string::npos || wanted == std::to_string(link.number) ||
        wanted == topology.node(link.peer).name)
      ports.push_back({node, id});
  }
  if (!ports.empty()) return ports;
  throw ValueError(fmt::format("{} has no port {}", topology.node(node).name, excerpt(wanted)),
                   "give a number or a neighbour; the first is " + topology.describe_port(node, 0));
}

LaneMask lanes_named_in(const RunPlan& plan) {
  const LinkConfig& link = plan.fabric.link;
  std::vector<std::int64_t> priorities{link.default_priority};
  for (const Settings::Resolved& entry : plan.scenario.settings.resolved()) {
    const std::string& key = entry.declaration->key;
    if ((key == "traffic.*.priority" && !entry.declaration->is_word(entry.text)) ||
        kOwnPriorities.count(key) != 0)
      priorities.push_back(parse_integer(entry.text));
  }
  LaneMask lanes = link.pfc_priorities;
  for (const std::int64_t priority : priorities) {
    const int first = link.qos.lane_of[priority];
    for (int lane = first; lane < std::min(first + link.lanes_a_priority, link.qos.lanes); ++lane)
      lanes |= lane_bit(lane);
  }
  return lanes;
}

std::vector<Signal> signals_of(const FabricPlan& plan, const Network& network, PortRef end,
                               LaneMask lanes) {
  const Topology::Link& link = plan.topology.link(end);
  std::vector<Signal> signals;
  for (; lanes != 0; lanes = without_lowest(lanes)) {
    const Lane lane = lowest_lane(lanes);
    const std::vector<std::string> scopes{plan.topology.node(end.node).name,
                                          fmt::format("port{}", link.number),
                                          fmt::format("lane{}", lane)};
    const auto add = [&](const char* name, int bits, auto member) {
      signals.push_back({scopes, name, bits, [&network, end, lane, member] {
                           return static_cast<std::int64_t>(network.lane_snapshot(end, lane).*
                                                            member);
                         }});
    };
    if (has_lane(plan.link.credited_lanes(link.cable), lane)) {
      add("credits", plan.link.framing.is_infiniband() ? kCreditBits : kLinkCounterBits,
          &LaneSnapshot::credits);
    } else {
      add("paused", 1, &LaneSnapshot::is_paused);
    }
    if (plan.link.layer_of(link.cable).replay) {
      add("replay_bytes", kByteBits, &LaneSnapshot::replay_bytes);
      add("replaying", 1, &LaneSnapshot::is_replaying);
    }
    if (plan.topology.is_host(end.node)) continue;
    add("queue_bytes", kByteBits, &LaneSnapshot::queue_bytes);
    add("ingress_bytes", kByteBits, &LaneSnapshot::ingress_bytes);
    if (!has_lane(plan.link.pausable_lanes(link.cable), lane)) continue;
    add("headroom_bytes", kByteBits, &LaneSnapshot::headroom_bytes);
    add("pausing", 1, &LaneSnapshot::is_pausing);
  }
  return signals;
}

}  // namespace weft
