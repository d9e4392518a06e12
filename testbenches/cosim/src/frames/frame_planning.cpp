#include "frame_planning.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace weft {

/// A frame that has started at the pins reaches the link only after its headers are out, or all of
/// it if it is stored. So one frame's time is added.
Picoseconds design_pause_response_ps(const FrameUnit& unit, const Framing& framing,
                                     BitsPerSecond rate) {
  return unit.pause_response_ps(rate) + time_to_send(framing.largest_wire_bytes(), rate);
}

void plan_rtl_node(const RtlTable& table, NodeId node, FabricPlan& plan) {
  const std::vector<PortConfig> ports = plan.ports_of(node);
  FrameUnit unit(table, ports.front().cable.rate, usual_clock_at(plan, node));
  unit.make_driver(plan, node);
  const Framing& framing = plan.link.framing;

  PlannedModel model;
  model.name = table.design().name;
  model.has_processes = false;
  if (plan.topology.is_host(node)) model.own_source = "rtl_" + table.name();
  LinkEnd& end = model.link_end;
  end.may_respond_sooner = unit.design.ports.front().does_pfc;
  Bytes queue_bytes = 0;
  for (PortConfig port : ports) {
    end.pause_response_ps =
        std::max(end.pause_response_ps,
                 end.may_respond_sooner ? design_pause_response_ps(unit, framing, port.cable.rate)
                                        : port.near.pause_response_ps);
    port.near = {};
    queue_bytes = std::max(queue_bytes, unit.options.queue_bytes(framing, port));
  }
  end.lane_blocks = count_of(queue_bytes / plan.link.credit_block_bytes);
  if (plan.link.has_credits &&
      end.lane_blocks < plan.link.blocks_in(framing.largest_frame_bytes())) {
    throw table.settings().error(
        table.key("queue"),
        {"it has too few credits for one full packet",
         fmt::format("make it at least {}B",
                     framing.largest_frame_bytes() + plan.link.credit_block_bytes)});
  }

  // As with any model of a user's own, the plan must not assume a reduction engine in this switch.
  // It may assume an ECN marker only if a driver configures one.
  SwitchConfig config = plan.switch_config(node);
  config.reduction.trees = 0;
  if (unit.driver) {
    model.has_configs_buffer = SwitchDrivers::traits(*unit.options.driver).has_models_buffer;
    model.min_latency_ps = unit.driver->min_latency_ps();
    for (const std::string& warning : unit.driver->warnings())
      plan.findings.push_back({"warning", table.key(), warning});
  } else {
    config.ecn.reset();
  }
  plan.give_own_kind(node, std::move(config), model);
}

}  // namespace weft
