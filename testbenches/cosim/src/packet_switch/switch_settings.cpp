// The presets that describe the RTL InfiniBand switches, and the checks that refuse settings which
// those designs cannot follow.

#include "switch_settings.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>
#include <weft/link/weighted_scheduler.hpp>

#include "refusals.hpp"

namespace weft {
namespace {

/// One cycle for the output register, and one of slack. The slack lets the MAC cut through whatever
/// the phase of the arriving beats.
constexpr Cycles kEgressCycles = 2;

/// A shipped design and its preset. The cycles are the edges after the one that takes a beat in,
/// grouped into the model's stages.
struct ShippedSwitch {
  const char* design;
  const char* preset;
  const char* description;
  Cycles route_cycles;
  Cycles admit_cycles;
  Cycles arbitrate_cycles;

  Cycles forwarding_cycles() const { return route_cycles + admit_cycles + arbitrate_cycles; }
};

/// One cycle to route, one to admit, and one each to match and to cross.
constexpr ShippedSwitch kPacketSwitch{
    "packet_switch",
    "rtl",
    "The shipped InfiniBand switch in RTL, with 2 lanes at 400 Gb/s. At another rate or clock, its "
    "crossbar's speed-up is 64 B per cycle divided by the link's rate. It models no real product.",
    1,
    1,
    2};

/// Routing takes one cycle for the lookup and four in port_selector. Admission takes one, for the
/// push. Arbitration takes two in linked_queues, and one each for the list of sizes, the match, the
/// read, the crossing, the choice of a lane, the mark and the register at the pins.
constexpr ShippedSwitch kPipelinedSwitch{"pipelined_switch",
                                         "rtl_pipelined",
                                         "Like `rtl`, but with the stages of the RTL design "
                                         "`pipelined_switch`. It models no real product.",
                                         1 + 4,
                                         1,
                                         1 + 1 + 2 + 1 + 1 + 1 + 1 + 1};

Preset preset_of(const ShippedSwitch& shipped) {
  return {"switch.preset",
          shipped.preset,
          shipped.description,
          {{"switch.architecture", "input_voq"},
           {"switch.clock", "1GHz"},
           {"switch.pipeline.width", "64B"},
           {"switch.pipeline.packets_per_cycle", "unlimited"},
           {"switch.pipeline.parse_cycles", "0"},
           {"switch.pipeline.route_cycles", fmt::to_string(shipped.route_cycles)},
           {"switch.pipeline.admit_cycles", fmt::to_string(shipped.admit_cycles)},
           {"switch.pipeline.arbitrate_cycles", fmt::to_string(shipped.arbitrate_cycles)},
           {"switch.pipeline.egress_cycles", fmt::to_string(kEgressCycles)},
           {"switch.credits.lane_buffer", "16KiB"},
           {"switch.crossbar.speedup", "1.28"},
           {"switch.crossbar.cell", "64B"},
           {"switch.crossbar.iterations", "2"},
           {"switch.crossbar.output_buffer", "4KiB"},
           {"switch.routing.sample_period", "0ns"},
           {"switch.reduction.trees", "0"}},
          false,
          "infiniband"};
}

const PresetEntry kRtl(preset_of(kPacketSwitch));
const PresetEntry kRtlPipelined(preset_of(kPipelinedSwitch));

Cycles forwarding_cycles_of(RtlHarness& rtl) {
  return stated_forwarding_cycles(rtl).value_or(kPacketSwitch.forwarding_cycles());
}

/// Returns the shipped switch that has this latency, or null.
const ShippedSwitch* shipped_switch_with(Cycles forwarding_cycles) {
  for (const ShippedSwitch* shipped : {&kPacketSwitch, &kPipelinedSwitch}) {
    if (shipped->forwarding_cycles() == forwarding_cycles) return shipped;
  }
  return nullptr;
}

std::string preset_setting_for(RtlHarness& rtl) {
  const ShippedSwitch* shipped = shipped_switch_with(forwarding_cycles_of(rtl));
  return fmt::format(R"(switch.preset = "{}")", (shipped ? *shipped : kPacketSwitch).preset);
}

/// True if the scheduler serves the lanes round robin, one packet each. It is enough to test the
/// smallest packets, since they are the most likely to be sent two in a row.
bool do_lanes_take_turns(const LinkConfig& link) {
  const auto all = static_cast<LaneMask>(lane_bit(link.qos.lanes) - 1);
  const auto scheduler = WeightedScheduler::make(link.qos);
  constexpr int kPicks = 256;  // twice the entries that the two arbitration tables can hold
  std::vector<Lane> picks;
  for (int pick = 0; pick < kPicks; ++pick) {
    picks.push_back(scheduler->pick_lane(all));
    scheduler->charge(link.framing.smallest_frame_bytes());
    if (picks.back() != (picks.front() + pick) % link.qos.lanes) return false;
  }
  return true;
}

void check_links(const Placement& placement) {
  const FabricPlan& plan = placement.plan;
  const LinkConfig& link = plan.link;
  RtlHarness& rtl = placement.rtl;
  require(link.framing.is_infiniband(), "speaks InfiniBand",
          R"(set fabric.protocol = "infiniband" and )" + preset_setting_for(rtl));
  require(plan.topology.subnet_count == 1, "routes by the LIDs of one subnet",
          "use a fabric with no router");
  require(!placement.switch_config().pkeys, "checks no P_Key",
          "leave switch.enforces_pkeys false for it");
  require(!link.framing.overhead_bytes, "reads real headers", "remove link.overhead");
  require(link.credit_block_bytes == kBeatBytes, "has credits of 64 B",
          "remove switch.credits.block");
  rtl.capacity("Ports", placement.port_count(), "the switch's ports");
  rtl.capacity("Lids", static_cast<std::int64_t>(plan.topology.host_count()) + 1, "the hosts");
  rtl.capacity("PacketCells", link.blocks_in(link.framing.largest_frame_bytes()),
               "packets of link.mtu");
  const int lanes = rtl.parameter("Lanes");
  require(link.qos.lanes == lanes, fmt::format("was compiled with Lanes = {}", lanes),
          fmt::format("set link.qos.lanes = {}", lanes));
  require(link.lanes_a_priority == 1, "keeps a packet in its lane", "use no dragonfly or torus");
  require(do_lanes_take_turns(link), "serves its lanes in turn, a packet each",
          R"(set link.qos.high = "" and link.qos.low = "0:1,1:1", with an entry for each lane)");

  const auto is_of_link = [](const Fault& fault) { return fault.is_of_link(); };
  require(std::none_of(plan.faults.begin(), plan.faults.end(), is_of_link),
          "has fixed routes and rates", "remove the faults of links");
  require(plan.elements.empty(), "takes frames only from devices", "remove the [element] tables");
  for (const PortConfig& port : plan.ports_of(placement.node)) {
    const LinkLayer& layer = link.layer_of(port.cable);
    require(layer.flow_control_name == "credits" && layer.scheduler_name == "weighted" &&
                !layer.retry.make,
            "has its own link layer",
            "leave link.flow_control, link.scheduler and link.retry alone");
  }
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    for (const PortConfig& port : plan.ports_of(node))
      require(port.cable.loss == 0, "takes no corrupt frames", "use links that lose nothing");
  }
}

void check_stages(const Placement& placement) {
  const PipelineConfig& pipeline = placement.switch_config().pipeline;
  const Cycles cycles = forwarding_cycles_of(placement.rtl);
  std::string remedy = fmt::format("set {}, and leave switch.forwarding and switch.pipeline alone",
                                   preset_setting_for(placement.rtl));
  if (shipped_switch_with(cycles) == nullptr)
    remedy +=
        fmt::format(", but make its parse, route, admit and arbitrate cycles {} in all", cycles);
  const ShippedSwitch* described = shipped_switch_with(pipeline.forwarding_cycles());
  if (described != nullptr && described->forwarding_cycles() != cycles)
    remedy += fmt::format(R"(; or set the table's design = "{}")", described->design);
  require(pipeline.cut_through && pipeline.width_bytes == kBeatBytes &&
              pipeline.forwarding_cycles() == cycles && pipeline.egress_cycles == kEgressCycles &&
              pipeline.packets_per_cycle.value_or(kMaxPorts) >= placement.port_count() &&
              !pipeline.egress_packets_per_cycle,
          fmt::format("cuts through, 64 B a cycle at each port, in {} cycles and {} of egress",
                      cycles, kEgressCycles),
          remedy);
}

void check_datapath(const Placement& placement) {
  const SwitchConfig& config = placement.switch_config();
  const PipelineConfig& pipeline = config.pipeline;
  if (!config.crossbar || !config.crossbar->has_virtual_output_queues) {
    return require(
        false, "has virtual output queues",
        "set " + preset_setting_for(placement.rtl) + ", and leave switch.architecture alone");
  }
  check_stages(placement);
  // The preset is the model of this RTL, and counts its stages in cycles of switch.clock.
  const BlockClocks& clocks = placement.rtl.clocks();
  require(clocks.own == pipeline.clock ||
              (clocks.own == clocks.nominal && placement.rtl.design().may_skip_idle),
          "runs on switch.clock",
          "remove the table's clock, and set switch.clock, to at most 10GHz");
  const BlockTiming& arbiter = config.crossbar->arbiter.timing;
  require(arbiter.latency_cycles == 0 && arbiter.interval_cycles == 0, "has its own arbiter",
          "remove switch.crossbar.latency_cycles and interval_cycles");
  require(config.flow_control.latency_ps == 0 && config.flow_control.interval_ps == 0,
          "has its own credit managers", "remove switch.flow_control");
  require(!config.watchdog, "discards nothing", "remove the head-of-queue lifetime");
  require(config.reduction.trees == 0, "has no reduction engine", "set switch.reduction.trees = 0");

  const auto agree = [&](const char* name, const char* key, std::int64_t value, Bytes unit) {
    const int compiled = placement.rtl.parameter(name);
    require(value == compiled * unit, fmt::format("was compiled with {} = {}", name, compiled),
            fmt::format("set {} to {}{}", key, compiled * unit, unit > 1 ? "B" : ""));
  };
  const CrossbarConfig& crossbar = *config.crossbar;
  require(crossbar.cell_bytes == kBeatBytes, "crosses in beats", "set switch.crossbar.cell to 64B");
  agree("LaneCells", "switch.credits.lane_buffer", config.buffer.lane_bytes, kBeatBytes);
  agree("OutputCells", "switch.crossbar.output_buffer", crossbar.output_buffer_bytes, kBeatBytes);
  agree(
      "Iterations", "switch.crossbar.iterations",
      dynamic_cast<const Islip&>(*crossbar.arbiter.make({1, placement.plan.link, 0})).iterations(),
      1);

  const std::vector<PortConfig> ports = placement.plan.ports_of(placement.node);
  const BitsPerSecond rate = ports.front().cable.rate;
  for (const PortConfig& port : ports)
    require(port.cable.rate == rate, "always cuts through", "give all of its links one rate");
  const BitsPerSecond datapath_rate = 8 * kBeatBytes * pipeline.clock;
  const std::string moves = "moves " + format_rate(static_cast<double>(datapath_rate)) + " a port";
  const double speedup = ratio(datapath_rate, rate);
  require(speedup >= 1, moves, "lower link.rate, or raise switch.clock");
  require(std::abs(crossbar.speedup / speedup - 1) < 1e-3, moves,
          fmt::format("set switch.crossbar.speedup = {:.5g}", speedup));
}

}  // namespace

std::optional<Cycles> stated_forwarding_cycles(RtlHarness& rtl) {
  const std::optional<Pin> pin = rtl.optional_output("forwarding_cycles_o");
  if (!pin) return std::nullopt;
  rtl.settle();
  return static_cast<Cycles>(pin->get());
}

void check_switch_settings(const Placement& placement) {
  placement.switch_config();
  require(placement.rtl.replaces(), "keeps its own time, which no model can shadow",
          R"(set mode = "replace")");
  require(placement.rtl.design().latency_cycles == 0, "cannot lag", "remove its LATENCY in CMake");
  for (const auto& [key, choice] : {std::pair{"switch.crossbar.arbiter", "islip"},
                                    {"switch.ecn.marker", "red"},
                                    {"switch.agent", "reduction"},
                                    {"hca.transport", "rdma"}})
    placement.require_choice(key, choice);
  check_links(placement);
  check_datapath(placement);
}

}  // namespace weft
