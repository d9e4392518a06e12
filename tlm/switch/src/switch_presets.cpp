// The presets that `switch.preset` can name.

#include <array>

#include <fmt/format.h>

#include <weft/base/detail/preset.hpp>

namespace weft {
namespace {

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

/// NVIDIA publishes only the ports of this product. The other values are Quantum-2's, with the
/// datapath twice as wide.
const PresetEntry kQuantumX800({"switch.preset",
                                "quantum_x800",
                                "NVIDIA Quantum-X800, as one switch: the Q3400's four chips each "
                                "carry a quarter of every port. "
                                "No buffer size, pipeline detail or latency is published.",
                                {{"switch.capacity", "115.2Tbps", "144 ports of 800 Gb/s"},
                                 {"switch.architecture", "input_voq"},
                                 {"switch.credits.lane_buffer", "128KiB"},
                                 {"switch.credits.wait_tick", "8B"},
                                 {"switch.clock", "1GHz"},
                                 {"switch.pipeline.width", "256B"},
                                 {"switch.pipeline.packets_per_cycle", "144"},
                                 {"switch.pipeline.parse_cycles", "35"},
                                 {"switch.pipeline.admit_cycles", "10"},
                                 {"switch.pipeline.route_cycles", "30"},
                                 {"switch.pipeline.arbitrate_cycles", "25"},
                                 {"switch.pipeline.egress_cycles", "30"},
                                 {"switch.reduction.width", "256B"},
                                 {"switch.reduction.alus", "144"},
                                 {"switch.reduction.trees", "64"}},
                                true,
                                "infiniband"});

const PresetEntry kOmniPathSwitch(
    {"switch.preset",
     "opa100",
     "The Omni-Path 100 series switch chip. The stages and a header's 5 ns add up to the 105 ns "
     "that is quoted for it. No buffer size or pipeline detail is published, and it has no "
     "reduction engine.",
     {{"switch.capacity", "4.8Tbps", "48 ports of 100 Gb/s"},
      {"switch.credits.lane_buffer", "64KiB"},
      {"switch.credits.wait_tick", "8B"},
      {"switch.clock", "1GHz"},
      {"switch.pipeline.packets_per_cycle", "48"},
      {"switch.pipeline.parse_cycles", "25"},
      {"switch.pipeline.admit_cycles", "10"},
      {"switch.pipeline.route_cycles", "25"},
      {"switch.pipeline.arbitrate_cycles", "20"},
      {"switch.pipeline.egress_cycles", "20"}},
     true,
     "omni_path"});

const char* const kSonicCounts = "the counts in SONiC's QoS tests";

/// `stage_cycles` gives the parse, admit, route, arbitrate and egress stages, in that order.
Preset tomahawk(int number, const std::string& latency, std::vector<PresetValue> values,
                const std::array<int, 5>& stage_cycles) {
  values.insert(values.end(), {{"switch.pipeline.packets_per_cycle", "auto"},
                               {"switch.pfc.response_delay", "sonic"}});
  std::size_t stage = 0;
  for (const char* name : {"parse", "admit", "route", "arbitrate", "egress"})
    values.push_back(
        {fmt::format("switch.pipeline.{}_cycles", name), fmt::to_string(stage_cycles[stage++])});
  return {
      "switch.preset",
      fmt::format("tomahawk{}", number),
      fmt::format("Broadcom Tomahawk {}. The stages add up to {}, and the pause response is what "
                  "SONiC allows a peer. Which pipelines write to which slice is assumed. No public "
                  "source gives it a reduction engine.",
                  number, latency),
      values,
      true,
      "roce"};
}

const PresetEntry kTomahawk3(
    tomahawk(3, "an assumed 700 ns",
             {{"switch.capacity", "12.8Tbps", "32 ports of 400 Gb/s"},
              {"switch.buffer.size", "68157852B", "2 x 134,169 cells in Broadcom's OpenBCM SDK"},
              {"switch.buffer.cell", "254B", "Broadcom's OpenBCM SDK"},
              {"switch.buffer.slices", "2", "Broadcom's OpenBCM SDK"},
              {"switch.buffer.port_reserved", "17780B", kSonicCounts, true},
              {"switch.pipeline.count", "8", "Broadcom's OpenBCM SDK"},
              {"switch.clock", "1GHz"},
              {"switch.pipeline.width", "254B"}},
             {176, 60, 232, 92, 140}));

const PresetEntry kTomahawk5(
    tomahawk(5, "the 700 ns of Arista's 7060X6",
             {{"switch.capacity", "51.2Tbps", "64 ports of 800 Gb/s"},
              {"switch.buffer.size", "166115492B", "the largest pool in SONiC's 7060X6 profile"},
              {"switch.buffer.cell", "254B", "SONiC's QoS test parameters"},
              {"switch.buffer.slices", "2", kSonicCounts, true},
              {"switch.buffer.port_reserved", "17780B", kSonicCounts, true},
              {"switch.ecn.kmin", "128KiB", "SONiC's 7060X6 WRED profile"},
              {"switch.ecn.kmax", "256KiB", "SONiC's 7060X6 WRED profile"},
              {"switch.ecn.pmax", "0.05", "SONiC's 7060X6 WRED profile"},
              {"switch.pipeline.count", "16"},
              {"switch.clock", "1.325GHz", "the 7060X6's 21.2 G packets a second", true},
              {"switch.pipeline.width", "254B"}},
             {233, 80, 307, 122, 185}));

const PresetEntry kTomahawk6(
    tomahawk(6, "an assumed 700 ns",
             {{"switch.capacity", "102.4Tbps", "512 ports of 200 Gb/s"},
              {"switch.buffer.size", "258035400B", "the pool in SONiC's NH-4210 profile"},
              {"switch.buffer.size_excludes", "reserves", kSonicCounts, true},
              {"switch.buffer.cell", "420B", "SONiC's QoS test parameters"},
              {"switch.pipeline.count", "32"},
              {"switch.clock", "1.325GHz"},
              {"switch.pipeline.width", "420B"}},
             {233, 80, 307, 122, 185}));

}  // namespace
}  // namespace weft
