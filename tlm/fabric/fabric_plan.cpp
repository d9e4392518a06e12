#include <fmt/core.h>

#include <weft/base/settings.hpp>
#include <weft/base/text.hpp>
#include <weft/fabric/buffer_review.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/fabric/routes.hpp>
#include <weft/hca/message_rules.hpp>

namespace weft {
namespace {

const IntegerParameter kSeed =
    declare("seed", "1", "Seeds every random choice. The same seed gives the same result.")
        .between("0", "9223372036854775807");

const FlagParameter kCheckLinks =
    declare("link.check", "false",
            "Puts a protocol checker in every link. A violation makes the exit status 1.");

void check_ends(const Message& message, HostId hosts) {
  for (const HostId host : {message.source, message.destination}) {
    if (host < hosts) continue;
    throw ValueError(fmt::format("host {} does not exist", host),
                     fmt::format("the fabric has hosts 0 to {}", hosts - 1));
  }
  if (message.source == message.destination) {
    throw ValueError(fmt::format("host {} sends to itself", message.source),
                     "choose another destination");
  }
}

Lane checked_lane(Priority priority, const QosConfig& qos) {
  const Lane lane = priority < kServiceLevels ? qos.lane_of[priority] : kNoLane;
  if (lane == kNoLane && qos.protocol == Protocol::kRoce) {
    throw ValueError(fmt::format("Ethernet has no priority {}", priority), "use 0 to 7");
  }
  if (lane == kNoLane) {
    throw ValueError(fmt::format("service level {} has no data lane", priority),
                     "use another, or map it in link.qos.sl_to_vl");
  }
  if (!qos.serves(lane)) {
    throw ValueError(
        fmt::format("service level {} maps to lane {}, which has no weight", priority, lane),
        "give it one in link.qos.high or link.qos.low");
  }
  return lane;
}

}  // namespace

FabricPlan::FabricPlan(const Settings& settings)
    : seed(static_cast<std::uint64_t>(settings.get(kSeed))),
      checks_links(settings.get(kCheckLinks)),
      link(LinkConfig::from(settings)),
      switch_config(SwitchConfig::from(settings)),
      hca_config(HcaConfig::from(settings)),
      topology(Topology::from(settings)),
      slow_hosts(read_slow_hosts(settings, topology)) {
  review_buffers(settings, *this);
  try {
    routes = compute_routes(topology, switch_config.routing_policy == "static");
  } catch (const ValueError& fault) {
    throw settings.error("fabric.topology", fault);
  }
}

std::vector<PortConfig> FabricPlan::ports_of(NodeId node) const {
  const LinkEnd host_end = hca_config.link_end();
  const LinkEnd switch_end = switch_config.link_end();
  const auto end_at = [&](NodeId id) { return topology.is_host(id) ? host_end : switch_end; };
  std::vector<PortConfig> ports;
  for (const Topology::Link& port : topology.node(node).ports) {
    ports.push_back({port.cable, end_at(node), end_at(port.peer)});
  }
  return ports;
}

void FabricPlan::check(const Message& message) const {
  check_ends(message, topology.host_count());
  check_shape(message, link.framing);
  const Lane lane = checked_lane(message.priority.value_or(link.default_priority), link.qos);
  const Bytes frame_bytes = link.framing.packet_of(message, 0).frame_bytes;
  const Bytes admissible_bytes =
      has_lane(link.pfc_priorities, lane) ? admissible_lossless_bytes : admissible_lossy_bytes;
  if (frame_bytes > admissible_bytes) {
    throw ValueError(
        fmt::format(
            "even an empty switch buffer admits only {} B of priority {}, and a packet has {} B",
            with_commas(admissible_bytes), lane, with_commas(frame_bytes)),
        "raise switch.buffer.size, alpha, ingress_limit, egress_alpha or egress_limit");
  }
}

}  // namespace weft
