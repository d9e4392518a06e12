#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/link/detail/pause_response.hpp>
#include <weft/link/detail/preset_protocol.hpp>
#include <weft/link/detail/slow_flow_control.hpp>
#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/router.hpp>
#include <weft/switch/switch_config.hpp>

#include "flit_buffer_manager.hpp"
#include "queue_scheduling.hpp"
#include "shared_buffer_manager.hpp"

namespace weft {
namespace {

// The exempt keys describe the link, so they also apply between two adapters with no switch.
const TableCondition kHasSwitches("switch", {"fabric.topology", {"direct"}, true},
                                  {"switch.credits.block", "switch.pfc.enabled",
                                   "switch.pfc.priorities"});

const ChoiceParameter kPreset =
    declare("switch.preset", "generic",
            "A named set of values that replace the defaults of the other `switch` keys.")
        .one_from([] { return preset_names("switch.preset"); })
        .default_when(fabric_is_omni_path(), "opa100");

const ChoiceParameter kArchitecture =
    declare("switch.architecture", "shared_buffer",
            "Where packets wait: in output queues, in virtual output queues before a crossbar, or "
            "in one FIFO for each input and lane before a crossbar.")
        .one_from(TrafficManagers::names)
        .default_when("fabric.protocol", "infiniband", "input_voq");

const TrafficManagers::Shipped kSharedBuffer(
    "shared_buffer",
    [](const Settings& settings) {
      return FlitFormat::from(settings) ? TrafficManagerScheme::of<FlitBufferManager>(settings)
                                        : TrafficManagerScheme::of<SharedBufferManager>(settings);
    },
    {/*has_crossbar=*/false, /*takes_flits=*/true});
const TrafficManagers::Shipped kInputVoq("input_voq", TrafficManagerScheme::of<CrossbarManager>,
                                         {/*has_crossbar=*/true});
const TrafficManagers::Shipped kInputFifo("input_fifo", TrafficManagerScheme::of<CrossbarManager>,
                                          {/*has_crossbar=*/true});

const ChoiceParameter kAgent =
    declare("switch.agent", "reduction", "The block on the switch's internal port.")
        .one_from(SwitchAgents::names);

const TableCondition kAgentReduces("switch.reduction",
                                   {"switch.agent", {}, false, [] {
                                      return SwitchAgents::names_if(&AgentTraits::reduces);
                                    }});

const DurationParameter kResponseDelay =
    declare("switch.pfc.response_delay", "200ns",
            "How long a switch may still start packets after a pause frame has arrived. `sonic` is "
            "the time that SONiC allows a peer at the port's rate.")
        .between("0ns", "1s")
        .or_word("sonic")
        .when("switch.pfc.enabled", {"true"});

const FlowControlTimingKeys kSwitchFlowControl("switch");

const SizeParameter kWaitTick =
    declare("switch.credits.wait_tick", "4B",
            "The unit of the `PortXmitWait` counter: one tick is the time that a port takes to "
            "send this many bytes.")
        .between("1B", "4KiB")
        .when(fabric_has_virtual_lanes().because("Ethernet has no such counter"));

/// True if the preset gives, or the scenario changes, any key of the reduction engine.
bool describes_engine(const Preset& preset, const Settings& settings) {
  const std::string table = "switch.reduction.";
  return std::any_of(preset.values.begin(), preset.values.end(),
                     [&](const PresetValue& value) { return starts_with(value.key, table); }) ||
         std::any_of(declarations().begin(), declarations().end(), [&](const auto& entry) {
           return starts_with(entry.first, table) && settings.is_changed(entry.first);
         });
}

void read_traffic_manager(const Settings& settings, SwitchConfig& config) {
  const std::string architecture = settings.get(kArchitecture);
  if (FlitFormat::from(settings) && !TrafficManagers::traits(architecture).takes_flits) {
    throw settings.error(
        kArchitecture,
        {architecture + " moves whole packets, and Omni-Path's share a link flit by flit",
         "use " +
             list_alternatives(TrafficManagers::names_if(&TrafficManagerTraits::takes_flits))});
  }
  config.traffic_manager = TrafficManagers::find(architecture)(settings);
  if (!TrafficManagers::traits(architecture).has_crossbar) return;
  config.crossbar = CrossbarConfig::from(settings);
  if (!config.buffer.policy_traits.evicts) return;
  throw settings.error("switch.buffer.policy", {"this policy evicts from output queues, and in " +
                                                    architecture + " packets wait at the inputs",
                                                R"(set switch.architecture = "shared_buffer")"});
}

void give_trimmed_packets_their_share(SwitchConfig& config, const LinkConfig& link) {
  config.trim->apply_share(config.qos, link);
  if (config.crossbar && !config.qos.empty())
    config.crossbar->qos = std::make_shared<const QosConfig>(config.qos.kinds.front());
}

void add_block_timing(SwitchConfig& config) {
  PipelineConfig& pipeline = config.pipeline;
  pipeline.add_block(&PipelineConfig::admit_cycles, config.buffer.policy.timing);
  pipeline.add_block(&PipelineConfig::route_cycles, config.routing.traits.timing);
  if (!config.ecn) return;
  pipeline.egress_cycles += config.ecn->marker.timing.latency_cycles;
  pipeline.min_read_cycles = config.ecn->marker.timing.interval_cycles;
}

}  // namespace

SwitchConfig SwitchConfig::from(const Settings& settings, const LinkConfig& link) {
  const Preset& preset = device_preset(settings, kPreset.declaration().key);
  const std::optional<Picoseconds> pause_response_ps = settings.find(kResponseDelay);
  const PipelineConfig pipeline = PipelineConfig::from(settings);
  SwitchConfig config{
      pipeline,
      BufferConfig::from(settings, link),
      {},
      EcnConfig::from(settings),
      RoutingConfig::from(settings),
      WatchdogConfig::from(settings),
      pause_response_ps.value_or(sonic_pause_response_ps(Cable::from(settings).rate)),
      pipeline.capacity,
      ReductionConfig::from(settings, pipeline.clock),
      !pause_response_ps,
      preset.name,
      preset.is_product && !describes_engine(preset, settings),
      settings.get(kWaitTick)};
  read_traffic_manager(settings, config);
  config.agent = SwitchAgents::find(settings.get(kAgent))(settings);
  config.agent_traits = SwitchAgents::traits(settings.get(kAgent));
  if (!config.agent_traits.reduces) config.reduction.trees = 0;
  config.credit_block_bytes = link.credit_block_bytes;
  config.flow_control = kSwitchFlowControl.read(settings);
  config.qos = read_queue_scheduling(settings, link.qos);
  config.trim = TrimConfig::from(settings, link);
  if (config.trim) give_trimmed_packets_their_share(config, link);
  if (config.buffer.write_cells_per_cycle && !pipeline.fifo_bytes) {
    throw settings.error(
        "switch.pipeline.fifo",
        {"a slice that cannot keep up stalls its pipelines, and their packets need a queue",
         "give it a size, or remove switch.buffer.write_cells_per_cycle"});
  }
  add_block_timing(config);
  return config;
}

std::vector<const char*> SwitchConfig::block_names() const {
  std::vector<const char*> names{"router", "traffic_manager", "agent"};
  if (buffer.has_shared_pool) names.insert(names.end(), {"ingress_buffer", "buffer_policy"});
  if (crossbar) names.insert(names.end(), {"crossbar", "arbiter"});
  if (ecn) names.push_back("ecn_marker");
  if (watchdog) names.push_back("watchdog");
  return names;
}

LinkEnd SwitchConfig::link_end() const {
  return LinkEnd{Clock(pipeline.clock).min_duration(pipeline.egress_cycles), pause_response_ps,
                 buffer.lane_bytes / credit_block_bytes}
      .slowed_to(flow_control);
}

LinkEnd SwitchConfig::link_end(BitsPerSecond rate) const {
  return pause_response_follows_rate ? with_sonic_pause_response(link_end(), rate) : link_end();
}

}  // namespace weft
