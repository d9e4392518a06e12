#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/device_names.hpp>
#include <weft/traces/detail/sampler.hpp>
#include <weft/traces/detail/signals.hpp>

namespace weft {
namespace {

constexpr int kByteBits = 48;
constexpr int kCreditBits = 12;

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

std::vector<Signal> signals_of(const Fabric& fabric, PortRef end, LaneMask lanes) {
  const FabricPlan& plan = fabric.plan();
  const Port* port = &fabric.device(end.node).port(end.port);
  const PortId id = end.port;
  std::vector<Signal> signals;
  for (; lanes != 0; lanes = without_lowest(lanes)) {
    const Lane lane = lowest_lane(lanes);
    const std::vector<std::string> scopes{plan.topology.node(end.node).name,
                                          fmt::format("port{}", plan.topology.link(end).number),
                                          fmt::format("lane{}", lane)};
    const auto add = [&](const char* name, int bits, std::function<std::int64_t()> read) {
      signals.push_back({scopes, name, bits, std::move(read)});
    };
    if (plan.link.uses_credits()) {
      add("credits", kCreditBits, [=] { return port->credits_available(lane); });
    } else {
      add("paused", 1, [=] { return port->is_paused(lane); });
    }
    if (plan.topology.is_host(end.node)) continue;

    const Switch* device = &fabric.switch_at(end.node);
    const Bytes cell_bytes = plan.switch_config(end.node).buffer.cell_bytes;
    add("queue_bytes", kByteBits, [=] { return device->queue_bytes(id, lane); });
    add("ingress_bytes", kByteBits, [=] { return ingress_bytes(*device, id, lane, cell_bytes); });
    if (!has_lane(plan.link.pfc_priorities, lane)) continue;
    const Mmu* buffer = device->ingress_buffer();
    add("headroom_bytes", kByteBits, [=] { return buffer->usage(id, lane).headroom * cell_bytes; });
    add("pausing", 1, [=] { return buffer->usage(id, lane).is_paused; });
  }
  return signals;
}

}  // namespace weft
