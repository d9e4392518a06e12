#include <weft/rtl/islip.hpp>

#include "lockstep.hpp"

namespace weft::test::islip_bench {
namespace {

/// The density of requests varies from none to all, and some matchings are not used.
void stimulate(Lockstep& bench) {
  const int ports = bench.parameter("Ports");
  const int size_bits = bench.parameter("SizeBits");
  const int lane_bits = bench["lane_i"].width() / ports;
  while (bench.next_cycle()) {
    if (bench.was_reset()) bench["turn_bytes_i"].set(bench.any("turn_bytes_i"));
    bench["iterations_i"].set(bench.chance(0.1) ? bench.any("iterations_i")
                                                : bench.parameter("Iterations"));
    bench["commit_i"].set(bench.sometimes(0));
    for (int output = 0; output < ports; ++output) {
      std::uint64_t inputs = 0;
      for (int input = 0; input < ports; ++input)
        inputs = inputs << 1 | (bench.sometimes(1) ? 1 : 0);
      bench["request_i"].set_field(output, ports, inputs);
      bench["lane_i"].set_field(output, lane_bits, bench.below(bench.parameter("Lanes")));
      bench["bytes_i"].set_field(output, size_bits, bench.up_to((1U << size_bits) - 1));
    }
    bench.settle();

    std::uint64_t matched = 0;
    for (int output = 0; output < ports; ++output) {
      const std::uint64_t granted = bench["grant_o"].field(output, ports);
      bench.require((granted & (granted - 1)) == 0 && (granted & matched) == 0 &&
                        (granted & ~bench["request_i"].field(output, ports)) == 0,
                    "the grants are a matching of the requests");
      matched |= granted;
    }
    bench.cover("a full matching", matched + 1 == 1U << ports);
  }
}

const Bench<rtl::Islip, WEFT_ISLIP_VARIANTS> kBench("islip", stimulate, [](auto& b) {
  return std::tie(b.clk_i, b.rst_ni, b.iterations_i, b.turn_bytes_i, b.request_i, b.lane_i,
                  b.grant_o, b.commit_i, b.bytes_i);
});

}  // namespace
}  // namespace weft::test::islip_bench
