// The part of FabricPlan that checks whether the fabric can carry a message.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/fabric_plan.hpp>
#include <weft/fabric/multicast.hpp>
#include <weft/transport/detail/message_rules.hpp>

namespace weft {
namespace {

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

/// Under a lane scheme, each lossless priority needs exclusive use of the lanes just above its own.
void check_lane_steps(Lane lane, const LinkConfig& link) {
  const int lanes = link.lanes_a_priority;
  if (lanes == 1 || !link.is_lossless(lane)) return;
  const int first = link.framing.is_infiniband() ? 0 : link.default_priority;
  for (int step = 0; step < lanes; ++step) {
    const auto stepped = static_cast<Lane>(lane + step);
    if ((lane - first) % lanes == 0 && stepped < link.qos.lanes && link.is_lossless(stepped) &&
        link.qos.serves(stepped))
      continue;
    throw ValueError(
        fmt::format(
            "in this topology, traffic in lane {} needs lanes {} to {} to itself, all lossless",
            lane, lane, lane + lanes - 1),
        fmt::format("space priorities {} apart from {}, and provide the lanes in {}", lanes, first,
                    link.framing.is_infiniband() ? "link.qos" : "switch.pfc.priorities"));
  }
}

void check_atomic_ends(const FabricPlan& plan, const Message& message) {
  const Servers& servers = plan.topology.servers;
  if (servers.carries(message))
    throw ValueError("NVLink carries no atomics", "send them through the adapters");
  for (const HostId host : {message.source, message.destination}) {
    const HostId adapter = servers.adapter_of(host);
    if (plan.model_of(adapter).follows_config && plan.replaced_models.count(adapter) == 0) continue;
    throw ValueError(
        fmt::format("host {} is not Weft's own adapter, and only that has atomics", host),
        "leave it out of this traffic, or use another op");
  }
}

}  // namespace

Bytes FabricPlan::largest_operation(const Reduction& reduction) const {
  const Bytes mtu_bytes = link.framing.mtu_bytes;
  if (topology.switch_count() == 0)
    throw ValueError("sharp needs a switch", "choose another topology or algorithm");
  if (!hca_configs.front().transport_traits.joins_trees)
    throw ValueError("sharp needs a transport that reduction engines speak",
                     "choose another algorithm, or RDMA's transport on RoCEv2 or InfiniBand");
  if (hca_configs.front().pkeys)
    throw ValueError("reduction engines check no P_Key, so sharp would join partitions",
                     "choose another algorithm, or remove the pkey tables");
  if (mtu_bytes % reduction.format.bytes != 0) {
    throw ValueError(
        fmt::format("packets of {} B would split a {}", mtu_bytes, reduction.format.name),
        fmt::format("make link.mtu a multiple of {} B", reduction.format.bytes));
  }
  Bytes largest_bytes = kLargestMessageBytes;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    const ReductionConfig& engine = switch_config(node).reduction;
    if (!engine.streams) largest_bytes = std::min(largest_bytes, engine.low_latency_bytes);
    if (engine.memory_bytes.value_or(mtu_bytes) >= mtu_bytes) continue;
    throw ValueError(
        "the accumulators of " + topology.node(node).name + " cannot hold one full packet",
        fmt::format("give switch.reduction.memory at least {}B, or lower link.mtu", mtu_bytes));
  }
  return largest_bytes;
}

void FabricPlan::check(const Message& message) const {
  check_ends(message);
  check_any_ends(message);
}

void FabricPlan::check_ends(const Message& message) const {
  if (is_multicast(message.destination)) return check_multicast(*this, message);
  topology.check_host(message.source);
  topology.check_host(message.destination);
  const Servers& servers = topology.servers;
  if (message.is_atomic()) check_atomic_ends(*this, message);
  if (message.leg != NvlinkLeg::kGpuToGpu) {
    if (servers.reduction_rate && servers.carries(message) && message.source == message.destination)
      return;
    throw ValueError(
        "a message is for an NVLink switch that neither reduces nor multicasts, or is not from a "
        "GPU to itself",
        "set server.nvlink.reduction_rate, and give it one host for both ends");
  }
  if (message.source == message.destination) {
    throw ValueError(fmt::format("host {} sends to itself", message.source),
                     "choose another destination");
  }
  if (servers.carries(message)) return;
  if (servers.adapter_of(message.source) == servers.adapter_of(message.destination)) {
    throw ValueError(fmt::format("hosts {} and {} share an adapter, which cannot send to itself",
                                 message.source, message.destination),
                     "choose another destination, or remove server.gpus_per_adapter");
  }
  topology.check_path(servers.adapter_of(message.source), servers.adapter_of(message.destination));
}

void FabricPlan::check_any_ends(const Message& message) const {
  check_shape(message, link.framing);
  check_transport(message, hca_configs.front().transport_traits);
  if (message.is_atomic() && !has_atomics)
    throw ValueError("atomics need packets", R"(set fidelity = "packet")");
  if (message.mode != DeliveryMode::kUsual &&
      !hca_configs.front().transport_traits.has_delivery_modes) {
    throw ValueError("this transport is one of Ultra Ethernet's",
                     R"(use "rc", "uc" or "ud", or set fabric.protocol = "ultra_ethernet")");
  }
  const Lane lane = checked_lane(message.priority.value_or(link.default_priority), link.qos);
  check_lane_steps(lane, link);
  for (const SwitchConfig& config : switch_configs) {
    if (topology.switch_count() == 0 || !config.trim || !config.trim->trims ||
        config.trim->priority != lane)
      continue;
    throw ValueError(fmt::format("priority {} is that of trimmed packets", lane),
                     "use another, or change switch.trim.priority");
  }
  if (link.is_lossless(lane) && link.pfc_priorities == 0) return;  // a lane buffer holds any packet
  const Bytes frame_bytes = message.is_atomic()
                                ? link.framing.atomic_request_bytes()
                                : Bytes{link.framing.packet_of(message, 0).frame_bytes};
  if (frame_bytes > admissible_bytes[lane]) {
    throw ValueError(
        fmt::format(
            "even an empty switch buffer admits only {} B of priority {}, and a packet has {} B",
            with_commas(admissible_bytes[lane]), lane, with_commas(frame_bytes)),
        "raise switch.buffer.size, alpha, ingress_limit, egress_alpha or egress_limit, or give the "
        "priority a pool");
  }
}

}  // namespace weft
