// Puts RTL in a link (`block = "link"`). The RTL sits at the first device's end of the cable, and
// each of its two sides has its own flow control.

#include <algorithm>

#include <weft/fabric/detail/device_names.hpp>

#include "forwarding_device.hpp"
#include "frame_attachment.hpp"
#include "frame_planning.hpp"

namespace weft {
namespace {

const TextParameter kRtlLink =
    declare("rtl.*.link", "",
            "The link that has the RTL, as the device that sends the frames and the device that "
            R"(receives them: ["switch0", "host0"].)")
        .when("rtl.*.block", {"link"});
const FlagParameter kBothDirections =
    declare("rtl.*.both_directions", "false",
            "Puts a second instance of the design in the link's other direction.")
        .when("rtl.*.block", {"link"});

/// Returns the end of the link at which each instance sits.
std::vector<PortRef> ends_of(const RtlTable& table, const Topology& topology) {
  const PortRef end =
      table.with_errors_at("link", [&] { return link_named(topology, table.get(kRtlLink)); });
  if (table.get(kBothDirections)) return {end, topology.far_end(end)};
  return {end};
}

/// Returns the configurations of the element's two ports. Each port imitates the device behind it,
/// so that the buffers of both devices are tested as they would be without the element.
std::vector<PortConfig> inner_ports(const PortConfig& first) {
  Cable cable = first.cable;
  cable.loss = 0;  // the devices' own ports already lose frames at this rate
  cable.min_element_ps = cable.max_element_ps = 0;

  PortConfig to_first{cable, first.far, first.near};
  to_first.cable.delay_ps = 0;
  to_first.near.egress_ps = 0;
  to_first.near.ingress_ps = -cable.delay_ps;
  to_first.near.pause_response_ps +=
      2 * cable.delay_ps + first.far.ingress_ps + first.far.egress_ps;

  PortConfig to_second{cable, first.near, first.far};
  to_second.near.egress_ps = 0;
  // The element sees a frame one picosecond after its first bit. This cancels that delay for the
  // other direction.
  to_second.near.ingress_ps = cable.delay_ps > 1 ? -1 : 0;
  return {to_first, to_second};
}

class LinkDevice final : public ForwardingDevice {
 public:
  LinkDevice(const DeviceContext& context, const PortConfig& first, FrameUnit& unit)
      : ForwardingDevice("rtl", context, inner_ports(first), unit) {}

 private:
  void steer(InboundFrame& frame, Picoseconds /*now*/) override {
    frame.exits = {static_cast<PortId>(1 - frame.ingress)};
  }
};

class RtlLinkElement final : public LinkElement {
 public:
  RtlLinkElement(const sc_core::sc_module_name& name, const ElementContext& context,
                 FrameUnit& unit)
      : LinkElement(name),
        device_({context.scheduler, context.link, packets_, payloads_, context.seed}, context.port,
                unit) {}

  LinkSide sockets(int side) override { return device_.sockets(static_cast<PortId>(side)); }
  PacketAccount packets() const override { return device_.packets(); }
  Activity activity() const override { return device_.activity(); }
  void report(const BlockReport& report) const override { device_.report(report); }

  /// The element counts as part of the first device's port, so its marks and drops are added there.
  /// The exception is the pauses that it sends to the first device, which count as the second
  /// device's.
  void add_counts(PortCounters& first, PortCounters& second) const override {
    for (PortId id = 0; id < device_.port_count(); ++id) {
      const PortCounters& own = device_.port(id).counters();
      first.ecn_marks += own.ecn_marks;
      for (std::size_t cause = 0; cause < kDropCauses.size(); ++cause)
        first.drops[cause] += own.drops[cause];
      PortCounters& sender = id == 0 ? second : first;
      sender.pauses_sent += own.pauses_sent;
      sender.resumes_sent += own.resumes_sent;
    }
  }

 private:
  PacketPool packets_;
  PayloadPool payloads_;
  LinkDevice device_;
};

class LinkAttachment final : public FrameAttachment {
 public:
  LinkAttachment(const RtlTable& table, const FabricPlan& plan) : FrameAttachment(table, plan) {
    const Topology& topology = plan.topology;
    for (const PortRef end : ends_of(table, topology)) {
      const PortRef far = topology.far_end(end);
      const std::string& name = topology.node(end.node).name;
      FrameUnit& unit =
          add_unit({far, end},
                   fmt::format("the link from {} to {}", name, topology.node(far.node).name), name);
      check_link(unit, topology.link(end).cable);
      units_.emplace_back(end, &unit);
    }
  }

  void amend(FabricPlan& plan) override {
    for (const auto& [end, unit] : units_) {
      for (PlannedElement& element : plan.elements) {
        if (!(element.end == end)) continue;
        element.make = [own = unit](const ElementContext& context) {
          return std::make_unique<RtlLinkElement>(context.name, context, *own);
        };
      }
    }
  }

 private:
  void check_link(const FrameUnit& unit, const Cable& cable) const {
    const DesignPort& first = unit.design.ports.front();
    if (first.output && table_.get(kBothDirections)) {
      throw table_.settings().error(
          table_.key("both_directions"),
          {table_.design().module + " has streams for both directions already", "remove the key"});
    }
    if (plan_.link.layer_of(cable).retry.make)
      throw ValueError("RTL cannot sit in a link that has a retry", "remove its link.retry");
    const bool has_ready = unit.design.ports.back().output->has_ready();
    if (plan_.link.credited_lanes(cable) != 0 && unit.options.given_queue_bytes && has_ready) {
      throw table_.settings().error(
          table_.key("queue"),
          {"under credits, each side has the buffer of the device behind it", "remove the key"});
    }
  }

  std::vector<std::pair<PortRef, FrameUnit*>> units_;
};

void plan_rtl_link(const RtlTable& table, FabricPlan& plan) {
  Topology& topology = plan.topology;
  for (const PortRef end : ends_of(table, topology)) {
    const PortRef far = topology.far_end(end);
    for (const PlannedElement& other : plan.elements) {
      // Two RTL elements may share a link, one at each end.
      if (other.end == end || (other.end == far && other.make)) {
        throw table.settings().error(table.key("link"), {other.table + " is already in this link",
                                                         "put at most one in each direction"});
      }
    }
    PlannedElement element{{}, {/*has_processes=*/false}, "rtl_" + table.name(), end, table.key()};
    if (!plan.elements.empty() && plan.elements.back().table == element.table)
      element.name += "_back";
    plan.elements.push_back(std::move(element));
    for (const NodeId node : {end.node, far.node}) plan.keep_in_order(node);

    // Automatic headroom must allow for a design that obeys a pause later than its device would.
    const PortConfig first = plan.port_config(end);
    const FrameUnit unit(table, first.cable.rate, kUsualRtlClock);
    if (!unit.design.ports.back().does_pfc) continue;
    Cable cable = first.cable;
    const Picoseconds later_ps = design_pause_response_ps(unit, plan.link.framing, cable.rate) -
                                 first.near.pause_response_ps;
    cable.max_element_ps = std::max<Picoseconds>(cable.max_element_ps, divide_up(later_ps, 2));
    topology.set_cable(end, cable);
  }
}

const Attachments::Shipped kLinkAttachment("link",
                                           [](const RtlTable& table, const FabricPlan& plan) {
                                             return std::make_unique<LinkAttachment>(table, plan);
                                           },
                                           {[] { return std::vector<std::string>{"link"}; },
                                            [](const Design&) { return true; }, plan_rtl_link});

}  // namespace
}  // namespace weft
