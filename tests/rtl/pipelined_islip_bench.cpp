#include <weft/rtl/pipelined_islip.hpp>

#include "lockstep.hpp"

namespace weft::test::pipelined_islip_bench {
namespace {

/// An output often keeps its lane and its requests, so that an input can use up its whole turn.
void stimulate(Lockstep& bench) {
  const int ports = bench.parameter("Ports");
  const int size_bits = bench.parameter("SizeBits");
  const Pin& requests = bench["request_i"];
  const Pin& lanes = bench["lane_i"];
  while (bench.next_cycle()) {
    if (bench.was_reset()) bench["turn_cells_i"].set(bench.any("turn_cells_i"));
    for (int output = 0; output < ports; ++output) {
      bench["cells_i"].set_field(output, size_bits, bench.up_to((1U << size_bits) - 1));
      if (bench.sometimes(0)) continue;
      lanes.set_field(output, lanes.width() / ports, bench.below(bench.parameter("Lanes")));
      for (int input = 0; input < ports; ++input)
        requests.set_field(output * ports + input, 1, bench.sometimes(1) ? 1 : 0);
    }
    bench.settle();

    const std::uint64_t grants = bench["grant_o"].get();
    std::uint64_t inputs = 0;
    for (int output = 0; output < ports; ++output) inputs |= bench["grant_o"].field(output, ports);
    bench.require((grants & ~requests.get()) == 0, "a grant was requested");
    bench.require(__builtin_popcountll(inputs) == __builtin_popcountll(grants),
                  "an input has one grant");
    bench.require((grants != 0) == (requests.get() != 0), "some request is granted");
    bench.cover("a full matching", __builtin_popcountll(grants) == ports);
  }
}

const Bench<rtl::PipelinedIslip, WEFT_PIPELINED_ISLIP_VARIANTS> kBench(
    "pipelined_islip", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.turn_cells_i, b.request_i, b.lane_i, b.grant_o,
                      b.cells_i);
    });

}  // namespace
}  // namespace weft::test::pipelined_islip_bench
