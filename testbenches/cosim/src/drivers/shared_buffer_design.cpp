// The preset that describes rtl_model/sv/shared_buffer_switch.sv, and the checks that refuse
// settings which that design cannot follow.

#include "shared_buffer_design.hpp"

#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>

#include "refusals.hpp"
#include "shared_buffer_registers.hpp"

namespace weft::shared_buffer {
namespace {

constexpr Bytes kBeatBytes = 64;
constexpr std::int64_t kMaxLevels = 256;
const char* const kPreset = R"(set switch.preset = "rtl_ethernet")";

const PresetEntry kRtlEthernet({"switch.preset",
                                "rtl_ethernet",
                                "The shipped Ethernet switch in RTL, with eight ports of up to 100 "
                                "Gb/s. It models no real product.",
                                {{"switch.forwarding", "store_and_forward"},
                                 {"switch.clock", "1.25GHz"},
                                 {"switch.pipeline.width", "64B"},
                                 {"switch.pipeline.packets_per_cycle", "1"},
                                 {"switch.pipeline.parse_cycles", fmt::to_string(kParseCycles)},
                                 {"switch.pipeline.admit_cycles", fmt::to_string(kAdmitCycles)},
                                 {"switch.pipeline.route_cycles", "0"},
                                 {"switch.pipeline.arbitrate_cycles",
                                  fmt::to_string(kArbitrateCycles)},
                                 {"switch.pipeline.egress_cycles", fmt::to_string(kEgressCycles)},
                                 {"switch.buffer.size", "3584KiB"},
                                 {"switch.buffer.cell", "256B"},
                                 {"switch.flow_control.latency", "14.24ns"},
                                 {"switch.pfc.response_delay", "6.4ns"},
                                 {"switch.routing.sample_period", "0ns"},
                                 {"switch.trim.resent_factor", "1"},
                                 {"switch.reduction.trees", "0"}},
                                false,
                                "roce"});

std::int64_t parameter_of(const Design& design, const std::string& name) {
  const std::optional<std::int64_t> value = design.find_parameter(name);
  require(value.has_value(), "has no parameter " + name,
          "give a design of your own another module name, so that it gets no driver");
  return value.value_or(0);
}

void require_parameter(const Design& design, const std::string& name, std::int64_t needed,
                       const std::string& what) {
  require(parameter_of(design, name) >= needed,
          fmt::format("was compiled with {} = {}, and {} need {}", name, parameter_of(design, name),
                      what, needed),
          kRecompileRemedy);
}

/// How many cycles ahead a port chooses its next packet. Half of the other ports may use the memory
/// first.
Cycles lookahead_cycles(int ports) { return kFetchCycles + kEgressCycles + ports / 2; }

bool is_power_of_two(std::int64_t number) { return number > 0 && (number & (number - 1)) == 0; }

void check_links(const Instance& rtl, const Design& design) {
  const LinkConfig& link = rtl.plan.link;
  require(!link.framing.is_infiniband(), "speaks Ethernet",
          R"(set fabric.protocol = "roce", or choose another design)");
  require(!link.framing.overhead_bytes, "counts the bytes of real frames", "remove link.overhead");
  require_parameter(design, "Ports", rtl.linked_ports(), "the switch's links");
  require_parameter(design, "Routes", rtl.plan.topology.host_count(), "the hosts");
  const Bytes longest_bytes = link.framing.largest_frame_bytes() - kFcsBytes;
  require_parameter(design, "FrameCells", divide_up(longest_bytes, rtl.cell_bytes),
                    "frames of link.mtu");
  for (PortId port = 0; port < rtl.linked_ports(); ++port) {
    const LinkLayer& layer = link.layer_of(rtl.plan.topology.link({rtl.node, port}).cable);
    require((layer.flow_control_name == "pfc" || layer.flow_control_name == "none") &&
                layer.scheduler_name == "weighted" && !layer.retry.make,
            "has PFC and a scheduler of its own, and no credits or link retry",
            "leave link.flow_control, link.scheduler and link.retry alone");
  }
}

/// Automatic headroom is computed from these keys, so they must match the RTL.
void check_timing(const Instance& rtl) {
  const PipelineConfig& pipeline = rtl.config().pipeline;
  require(!pipeline.cut_through && pipeline.width_bytes == kBeatBytes &&
              pipeline.packets_per_cycle == 1.0 && !pipeline.egress_packets_per_cycle &&
              !pipeline.ports && pipeline.count == 1 && !pipeline.fifo_bytes &&
              pipeline.parse_cycles == kParseCycles && pipeline.admit_cycles == kAdmitCycles &&
              pipeline.route_cycles == 0 && pipeline.arbitrate_cycles == kArbitrateCycles &&
              pipeline.egress_cycles == kEgressCycles,
          "stores and forwards, in one pipeline whose stages are fixed",
          kPreset + std::string(", and leave switch.forwarding and switch.pipeline alone"));
  require(rtl.clock == pipeline.clock, "runs on switch.clock",
          "set that, and remove the table's clock");
}

void check_pause_timing(const Instance& rtl) {
  // A frame may wait one cycle for each other port and one for a release, and the MAC takes a beat
  // up to one cycle early. AXI-Stream then holds any beat that is already on offer. The next frame
  // is on offer while the last beat of the previous frame is on the wire.
  const Bytes beat_wire_bytes = kBeatBytes + kFcsBytes + rtl.plan.link.framing.gap_bytes();
  Picoseconds latency_ps = 0;
  for (PortId port = 0; port < rtl.linked_ports(); ++port) {
    latency_ps = std::max(
        latency_ps, rtl.time_of(rtl.ports + 1) + time_to_send(beat_wire_bytes, rtl.rate_of(port)));
  }
  // The design obeys a pause once it has parsed it, but still sends the packets that it has already
  // chosen. The model adds the latency above, which includes the same beat, and its egress cycles.
  // So those are subtracted here.
  const Picoseconds response_ps = rtl.time_of(std::max<Cycles>(
      0, kParseCycles + lookahead_cycles(rtl.ports) - (rtl.ports + 1) - kEgressCycles));
  const SwitchConfig& config = rtl.config();
  // A few cycles too many are safe, and let the preset serve faster links too.
  const auto is_near = [&](Picoseconds given_ps, Picoseconds own_ps) {
    return given_ps >= own_ps && given_ps <= own_ps + rtl.time_of(rtl.ports + 1);
  };
  require(is_near(config.flow_control.latency_ps, latency_ps) &&
              config.flow_control.interval_ps == 0 &&
              is_near(config.pause_response_ps, response_ps),
          "sends and obeys a pause in times that follow from its clock and its slowest link",
          fmt::format(R"(set switch.flow_control = {{ latency = "{}ps", interval = "0ps" }} and )"
                      R"(switch.pfc.response_delay = "{}ps")",
                      latency_ps, response_ps));
}

void check_buffer(const Instance& rtl, const Settings& settings) {
  const SwitchConfig& config = rtl.config();
  const BufferConfig& buffer = config.buffer;
  require(settings.text("switch.architecture") == "shared_buffer" &&
              settings.text("switch.buffer.policy") == "dynamic",
          "has a shared buffer with dynamic thresholds",
          "leave switch.architecture and switch.buffer.policy alone");
  require(buffer.cell_bytes == rtl.cell_bytes, fmt::format("has cells of {} B", rtl.cell_bytes),
          fmt::format("set switch.buffer.cell = \"{}B\", or compile it with other CellBeats",
                      rtl.cell_bytes));
  require(buffer.slices == 1 && buffer.pools.empty() && !buffer.descriptors &&
              !buffer.write_cells_per_cycle && !buffer.read_cells_per_cycle,
          "has one pool in one slice, and a descriptor in every cell",
          "remove the [switch.pool] tables, and the buffer's slices, descriptors and bandwidth");
  const std::vector<BufferClasses> kinds = rtl.kinds_of_port();
  for (const BufferClasses& classes : kinds) {
    for (Lane priority = 0; priority < kPriorities; ++priority) {
      const BufferClass& of = classes[priority];
      require(buffer.port_reserved_bytes == 0 && of.queue_reserved_bytes == 0,
              "has reserves only at its inputs", "remove port_reserved and queue_reserved");
      require(of.wred.kmin_bytes == kUnlimited, "marks early, but does not drop early",
              "remove the class's wred keys");
      require(of.group == priority && of.queue == priority,
              "has an account and a queue for each priority", "remove the class's group and queue");
      require(of.may_pause == kinds.front()[priority].may_pause,
              "has the same lossless priorities at all ports", "remove the class's ports");
    }
  }
  require(!config.watchdog, "has no PFC watchdog", "remove switch.pfc.watchdog");
  require(!config.trim || !config.trim->trims || config.trim->resent_factor == 1,
          "cannot tell data that is sent again", "set switch.trim.resent_factor = 1");
  require(!config.trim || !config.trim->trims || config.trim->frame_bytes <= rtl.cell_bytes,
          "trims a packet to one cell at most", "lower switch.trim.size");
}

void check_policies(const Instance& rtl, const Settings& settings) {
  const SwitchConfig& config = rtl.config();
  const RoutingConfig& routing = config.routing;
  require(routing.policy == "ecmp" || routing.policy == "static" || routing.policy == "spray" ||
              routing.policy == "adaptive",
          "cannot route by " + excerpt(routing.policy),
          "set switch.routing.policy to adaptive, ecmp, spray or static");
  if (routing.policy == "adaptive") {
    require(routing.levels <= kMaxLevels && routing.sample_period_ps == 0,
            fmt::format("tells {} levels of load apart, and sees them at once", kMaxLevels),
            "lower switch.routing.levels, and set switch.routing.sample_period = \"0ns\"");
    require(routing.level_bytes % rtl.cell_bytes == 0 &&
                is_power_of_two(routing.level_bytes / rtl.cell_bytes) &&
                routing.level_bytes / rtl.cell_bytes < 1 << 16,
            "measures load in cells, and divides by a shift",
            "make switch.routing.quantum a cell times a power of two, up to 32,768");
  }
  require(!config.ecn || settings.text("switch.ecn.marker") == "red", "marks by a RED curve",
          "leave switch.ecn.marker alone");
  for (const QosConfig& qos : config.qos.kinds)
    require(!qos.is_shaped(), "has no shapers", "remove the classes' minimum and maximum rates");
  require(settings.text("switch.agent") == "reduction" && config.reduction.trees == 0,
          "has no reduction engine or other agent",
          kPreset + std::string(", and leave switch.agent and switch.reduction alone"));
}

}  // namespace

Instance::Instance(const SwitchDriverContext& context)
    : plan(context.plan),
      node(context.node),
      clock(context.clock),
      ports(static_cast<int>(parameter_of(context.design, "Ports"))),
      usable_cells(parameter_of(context.design, "Cells") - std::int64_t{kPriorities} * ports),
      cell_bytes(parameter_of(context.design, "CellBeats") * kBeatBytes) {
  check_links(*this, context.design);
  check_timing(*this);
  if (plan.link.pfc_priorities != 0) check_pause_timing(*this);
  check_buffer(*this, context.settings);
  check_policies(*this, context.settings);
  if (config().trim)
    control_priority = std::stoi(context.settings.text("hca.uet.control_priority"));
}

std::vector<BufferClasses> Instance::kinds_of_port() const {
  const BufferConfig& buffer = config().buffer;
  return buffer.classes.empty() ? std::vector{buffer.general_classes()} : buffer.classes.kinds;
}

Bytes Instance::lookahead_bytes(BitsPerSecond rate) const {
  return bytes_sent_in(time_of(lookahead_cycles(ports)), rate);
}

void Instance::require_cells(Cells cells, const std::string& what) const {
  require(cells <= usable_cells,
          fmt::format("has {} for packets, and {} {}", counted(count_of(usable_cells), "cell"),
                      what, with_commas(cells)),
          "lower switch.buffer.size, or compile the RTL with more Cells");
}

}  // namespace weft::shared_buffer
