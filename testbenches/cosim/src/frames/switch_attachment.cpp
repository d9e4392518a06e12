// Puts RTL in the place of a whole switch (`block = "switch"`), with one stream in each direction
// per port.

#include <algorithm>
#include <numeric>
#include <set>

#include <weft/base/detail/text.hpp>
#include <weft/switch/router.hpp>
#include <weft/wire/trim_fields.hpp>

#include "forwarding_device.hpp"
#include "frame_attachment.hpp"
#include "frame_planning.hpp"
#include "refusals.hpp"

namespace weft {
namespace {

const ChoiceParameter kTdest =
    declare(
        "rtl.*.tdest", "auto",
        "How `tdest` gives the switch each frame's output port, which `switch.routing.policy` "
        "chooses. With `none`, the design looks up the port itself. `auto` is `none` if the design "
        "has no `tdest`, `one_hot` if `tdest` has one bit per port, and otherwise `binary`.")
        .one_of({"auto", "binary", "one_hot", "none"})
        .when("rtl.*.block", {"switch"});

enum class Steering : std::uint8_t { kOwnLookup, kBinary, kOneHot };

Steering steering_of(const RtlTable& table, const FrameDesign& design, PortId links) {
  const std::string word = table.get(kTdest);
  const AxisPins* input = design.ports.front().input->axis();
  const int bits = input != nullptr && input->destination ? input->destination->width() : 0;
  if (word == "none" || (word == "auto" && bits == 0)) return Steering::kOwnLookup;
  if (bits == 0)
    throw ValueError(table.design().module + " has no tdest at its inputs",
                     R"(set tdest = "none")");
  const bool is_one_hot = word == "one_hot" || (word == "auto" && bits > 1 &&
                                                bits == static_cast<int>(design.ports.size()));
  if (is_one_hot ? bits < links : bits < 16 && 1 << bits < links) {
    throw ValueError(fmt::format("{} has {}, too few for {}", input->destination->name(),
                                 counted(bits, "bit"), counted(links, "port")),
                     kRecompileRemedy);
  }
  return is_one_hot ? Steering::kOneHot : Steering::kBinary;
}

class SwitchDevice final : public ForwardingDevice, private PortLoads {
 public:
  SwitchDevice(const NodeContext& context, FrameUnit& unit, Steering steering)
      : ForwardingDevice(context.name, context.device, context.ports, unit),
        steering_(steering),
        routing_(context.plan.switch_config(context.node).routing),
        router_(
            {*context.routes, routing_, *this, routing_salt(context.device.seed, context.name)}),
        trim_(context.plan.switch_config(context.node).trim) {
    const std::vector<Fault>& faults = context.plan.faults;
    if (unit.driver && std::any_of(faults.begin(), faults.end(),
                                   [](const Fault& fault) { return fault.is_of_link(); }))
      written_routes_ = unit.driver->routes(router_.table());
  }

 private:
  void steer(InboundFrame& frame, Picoseconds now) override {
    const HostId destination = frame.packet.destination;
    if (destination >= unit_.hosts) return;
    if (steering_ == Steering::kOwnLookup) {
      const RouteTable& table = router_.table();
      const HostAttachment& attachment = (*table.attachments)[destination];
      frame.exits = attachment.edge == table.own_edge ? PortGroup{attachment.port}
                                                      : table.group_to(destination);
      if (frame.exits.empty() || written_routes_.empty()) return;
      // Allow any exit. The design's route table may lag behind the fabric's, or may change before
      // the frame is looked up.
      frame.exits.resize(port_count());
      std::iota(frame.exits.begin(), frame.exits.end(), PortId{0});
      return;
    }
    const Router::Route route = router_.route(frame.packet, frame.ingress, now);
    if (route.port == Router::kNoRoute) return;
    port(route.port).counters().route_choices += route.was_chosen ? 1 : 0;
    frame.exits = {frame.tdest = route.port};
    frame.is_tdest_one_hot = steering_ == Steering::kOneHot;
  }

  void update_registers(RegisterBus& bus) override {
    if (written_routes_.empty() || !bus.is_idle()) return;
    const std::vector<RegisterWrite> routes = unit_.driver->routes(router_.table());
    for (std::size_t place = 0; place < routes.size(); ++place) {
      if (routes[place].value != written_routes_.at(place).value) bus.write({routes[place]});
    }
    written_routes_ = routes;
  }

  bool trim(Packet& packet) const override {
    if (!trim_ || !trim_->trims) return false;
    const RouteTable& table = router_.table();
    const bool is_last_hop = (*table.attachments)[packet.destination].edge == table.own_edge ||
                             table.own_hosts.count(packet.destination) != 0;
    trim_packet(packet, std::min<Bytes>(trim_->frame_bytes, packet.frame_bytes), trim_->priority,
                is_last_hop);
    return true;
  }

  /// The frames inside the RTL that are bound for a port count as that port's queue.
  std::int64_t level(PortId id) const override {
    if (port(id).is_any_paused()) return routing_.levels - 1;
    const Bytes load_bytes = scoreboard().bytes_bound_for(id) + port(id).uncredited_bytes();
    return std::min<std::int64_t>(count_of(load_bytes / routing_.level_bytes), routing_.levels - 1);
  }

  Steering steering_;
  const RoutingConfig& routing_;
  Router router_;
  const std::optional<TrimConfig>& trim_;
  std::vector<RegisterWrite> written_routes_;  ///< empty unless a driver may have to change routes
};

class SwitchAttachment final : public FrameAttachment {
 public:
  SwitchAttachment(const RtlTable& table, const FabricPlan& plan)
      : FrameAttachment(table, plan),
        node_(table.device(plan.topology)),
        unit_(add_unit(node_)),
        steering_(table.with_errors_at("tdest", [&] {
          return steering_of(table, unit_.design, plan.topology.port_count(node_));
        })) {}

  void amend(FabricPlan& plan) override {
    plan.replace_device(node_, [this](const NodeContext& context) {
      return std::make_unique<SwitchDevice>(context, unit_, steering_);
    });
  }

 private:
  NodeId node_;
  FrameUnit& unit_;
  Steering steering_;
};

/// Warns of `switch.*` keys that have no effect because every switch is RTL, with its own buffers
/// and stages. `weft compare-rtl` uses such keys for the model.
void warn_of_model_keys(const RtlTable& table, FabricPlan& plan) {
  if (FrameOptions::from(table).driver) return;
  for (NodeId node = plan.topology.host_count(); node < plan.topology.node_count(); ++node) {
    if (plan.model_of(node).has_ledger()) return;
  }
  const Settings& settings = table.settings();
  const std::set<std::string> followed{
      "switch.clock",      "switch.pfc.enabled",        "switch.pfc.priorities",
      "switch.pfc.quanta", "switch.pfc.refresh_quanta", "switch.pfc.response_delay"};
  for (const auto& [key, declaration] : declarations()) {
    const bool is_followed = starts_with(key, "switch.routing.") || followed.count(key) != 0;
    if (!starts_with(key, "switch.") || is_followed || !settings.is_given(key) ||
        !settings.is_changed(key))
      continue;
    plan.findings.push_back(
        {"warning", key, "this describes only Weft's own switch, and every switch is RTL"});
  }
}

void plan_rtl_switch(const RtlTable& table, FabricPlan& plan) {
  const NodeId node = table.device(plan.topology);
  if (plan.topology.is_host(node))
    throw table.settings().error(table.key("device"), {"that is a host", "name a switch"});
  if (plan.link.lanes_a_priority > 1)
    throw ValueError("this topology's switches must move packets between lanes",
                     "choose another topology");
  plan_rtl_node(table, node, plan);
  warn_of_model_keys(table, plan);
}

const Attachments::Shipped kSwitchAttachment(
    "switch",
    [](const RtlTable& table, const FabricPlan& plan) {
      return std::make_unique<SwitchAttachment>(table, plan);
    },
    {[] { return std::vector<std::string>{"switch"}; },
     [](const Design& design) { return !has_packet_switch_pins(design); }, plan_rtl_switch});

}  // namespace
}  // namespace weft
