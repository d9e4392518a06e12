#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/link/detail/pause_response.hpp>
#include <weft/switch/crossbar_manager.hpp>
#include <weft/switch/router.hpp>
#include <weft/switch/switch_config.hpp>

#include "shared_buffer_manager.hpp"

namespace weft {
namespace {

// The exempt keys are rules of the link, which hold between two adapters as well.
const TableCondition kHasSwitches("switch", {"fabric.topology", {"direct"}, true},
                                  {"switch.credits.block", "switch.pfc.enabled",
                                   "switch.pfc.priorities"});

const ChoiceParameter kPreset =
    declare("switch.preset", "generic", "A set of values in place of the defaults below.")
        .one_from([] { return preset_names("switch.preset"); });

const ChoiceParameter kArchitecture =
    declare("switch.architecture", "shared_buffer",
            "Where packets wait: in output queues, in virtual output queues before a crossbar, or "
            "in one FIFO for each input and lane before a crossbar.")
        .one_from(TrafficManagers::names)
        .default_when("fabric.protocol", "infiniband", "input_voq");

const TrafficManagers::Shipped kSharedBuffer("shared_buffer",
                                             TrafficManagerScheme::of<SharedBufferManager>);
const TrafficManagers::Shipped kInputVoq("input_voq", TrafficManagerScheme::of<CrossbarManager>,
                                         {/*has_crossbar=*/true});
const TrafficManagers::Shipped kInputFifo("input_fifo", TrafficManagerScheme::of<CrossbarManager>,
                                          {/*has_crossbar=*/true});

const ChoiceParameter kAgent =
    declare("switch.agent", "reduction", "What sits on the switch's internal port.")
        .one_from(SwitchAgents::names);

const TableCondition kAgentReduces("switch.reduction",
                                   {"switch.agent", {}, false, [] {
                                      return SwitchAgents::names_if(&AgentTraits::reduces);
                                    }});

const DurationParameter kResponseDelay =
    declare("switch.pfc.response_delay", "200ns",
            "How long after a pause frame arrives a switch may still start a packet. `sonic` is "
            "what SONiC allows a peer at the port's rate.")
        .between("0ns", "1s")
        .or_word("sonic")
        .when("switch.pfc.enabled", {"true"});

const SizeParameter kWaitTick =
    declare("switch.credits.wait_tick", "4B",
            "A tick of the `PortXmitWait` counter is the time that a port takes to send this much.")
        .between("1B", "4KiB")
        .when("fabric.protocol", {"infiniband"});

const RateParameter kCapacity =
    declare("switch.capacity", "unlimited",
            "What a switch's port rates may add up to. A fabric that asks for more gets a warning.")
        .between("1Gbps", "100000Tbps")
        .or_word("unlimited");

const PresetEntry kGeneric({"switch.preset",
                            "generic",
                            "The defaults: a cut-through pipeline of 250 ns. It is no product.",
                            {}});

const PresetEntry kIdeal({"switch.preset",
                          "ideal",
                          "Stores and forwards, and adds no other delay or limit, for comparison "
                          "with theory and with other simulators. It is no product.",
                          {{"switch.forwarding", "store_and_forward"},
                           {"switch.clock", "1000GHz"},
                           {"switch.pipeline.width", "unlimited"},
                           {"switch.pipeline.packets_per_cycle", "unlimited"},
                           {"switch.pipeline.parse_cycles", "0"},
                           {"switch.pipeline.admit_cycles", "0"},
                           {"switch.pipeline.route_cycles", "0"},
                           {"switch.pipeline.arbitrate_cycles", "0"},
                           {"switch.pipeline.egress_cycles", "0"},
                           {"switch.buffer.cell", "1B"},
                           {"switch.routing.sample_period", "0ns"},
                           {"switch.pfc.response_delay", "0ns"},
                           {"switch.reduction.width", "unlimited"},
                           {"switch.reduction.depth", "0"},
                           {"switch.reduction.memory", "unlimited"},
                           {"switch.reduction.trees", "unlimited"}}});

const PresetEntry kQuantum2({"switch.preset",
                             "quantum2",
                             "NVIDIA Quantum-2. No buffer size or pipeline detail is published; "
                             "the stages add up to the 130 ns quoted for its predecessor.",
                             {{"switch.capacity", "25.6Tbps", "64 ports of 400 Gb/s"},
                              {"switch.architecture", "input_voq"},
                              {"switch.credits.lane_buffer", "128KiB"},
                              {"switch.credits.wait_tick", "8B"},
                              {"switch.clock", "1GHz"},
                              {"switch.pipeline.width", "128B"},
                              {"switch.pipeline.packets_per_cycle", "64"},
                              {"switch.pipeline.parse_cycles", "35"},
                              {"switch.pipeline.admit_cycles", "10"},
                              {"switch.pipeline.route_cycles", "30"},
                              {"switch.pipeline.arbitrate_cycles", "25"},
                              {"switch.pipeline.egress_cycles", "30"},
                              {"switch.reduction.width", "128B"},
                              {"switch.reduction.alus", "64",
                               "the SHARP manual's one stream a port"},
                              {"switch.reduction.trees", "64"}},
                             true,
                             "infiniband"});

const PresetEntry kSpectrum4(
    {"switch.preset",
     "spectrum4",
     "NVIDIA Spectrum-4. The stages add up to an assumed 600 ns, and the pause response is what "
     "SONiC allows a peer. No public source gives it a reduction engine.",
     {{"switch.capacity", "51.2Tbps", "64 ports of 800 Gb/s"},
      {"switch.buffer.size", "158229504B", "the largest pool in SONiC's SN5600 profile"},
      {"switch.buffer.cell", "192B", "SONiC's ASIC table"},
      {"switch.ecn.kmin", "1MiB", "SONiC's generic WRED profile"},
      {"switch.ecn.kmax", "2MiB", "SONiC's generic WRED profile"},
      {"switch.ecn.pmax", "0.05", "SONiC's generic WRED profile"},
      {"switch.pfc.response_delay", "sonic"},
      {"switch.clock", "1GHz"},
      {"switch.pipeline.width", "192B"},
      {"switch.pipeline.packets_per_cycle", "32"},
      {"switch.pipeline.parse_cycles", "150"},
      {"switch.pipeline.admit_cycles", "50"},
      {"switch.pipeline.route_cycles", "200"},
      {"switch.pipeline.arbitrate_cycles", "80"},
      {"switch.pipeline.egress_cycles", "120"}},
     true,
     "roce"});

const PresetEntry kTomahawk5(
    {"switch.preset",
     "tomahawk5",
     "Broadcom Tomahawk 5. The stages add up to an assumed 700 ns, and the pause response is what "
     "SONiC allows a peer. No public source gives it a reduction engine.",
     {{"switch.capacity", "51.2Tbps", "64 ports of 800 Gb/s"},
      {"switch.buffer.size", "166115492B", "the largest pool in SONiC's 7060X6 profile"},
      {"switch.buffer.cell", "254B", "SONiC's QoS test parameters"},
      {"switch.ecn.kmin", "128KiB", "SONiC's 7060X6 WRED profile"},
      {"switch.ecn.kmax", "256KiB", "SONiC's 7060X6 WRED profile"},
      {"switch.ecn.pmax", "0.05", "SONiC's 7060X6 WRED profile"},
      {"switch.pfc.response_delay", "sonic"},
      {"switch.clock", "1.25GHz"},
      {"switch.pipeline.width", "254B"},
      {"switch.pipeline.packets_per_cycle", "16"},
      {"switch.pipeline.parse_cycles", "220"},
      {"switch.pipeline.admit_cycles", "75"},
      {"switch.pipeline.route_cycles", "290"},
      {"switch.pipeline.arbitrate_cycles", "115"},
      {"switch.pipeline.egress_cycles", "175"}},
     true,
     "roce"});

const Preset& chosen_preset(const Settings& settings) {
  const std::string name = settings.get(kPreset);
  return *std::find_if(presets().begin(), presets().end(), [&](const Preset& preset) {
    return preset.selector_key == kPreset.declaration().key && preset.name == name;
  });
}

void check_protocol(const Preset& preset, const Settings& settings) {
  const std::string protocol = settings.text("fabric.protocol");
  if (preset.protocol.empty() || preset.protocol == protocol) return;
  throw settings.error(
      kPreset,
      {fmt::format("{} does not speak {}", preset.name, protocol),
       fmt::format("set fabric.protocol = \"{}\", or choose another preset", preset.protocol)});
}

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
  config.traffic_manager = TrafficManagers::find(architecture)(settings);
  if (!TrafficManagers::traits(architecture).has_crossbar) return;
  config.crossbar = CrossbarConfig::from(settings);
  if (!config.buffer.policy_traits.evicts) return;
  throw settings.error("switch.buffer.policy", {"this policy evicts from output queues, and in " +
                                                    architecture + " packets wait at the inputs",
                                                R"(set switch.architecture = "shared_buffer")"});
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
  const Preset& preset = chosen_preset(settings);
  check_protocol(preset, settings);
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
      settings.find(kCapacity),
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
  return {Clock(pipeline.clock).min_duration(pipeline.egress_cycles), pause_response_ps,
          buffer.lane_bytes / credit_block_bytes};
}

LinkEnd SwitchConfig::link_end(BitsPerSecond rate) const {
  LinkEnd end = link_end();
  if (pause_response_follows_rate) end.pause_response_ps = sonic_pause_response_ps(rate);
  return end;
}

}  // namespace weft
