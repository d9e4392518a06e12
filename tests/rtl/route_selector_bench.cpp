#include <weft/rtl/route_selector.hpp>

#include "lockstep.hpp"

namespace weft::test::route_selector_bench {
namespace {

/// The load levels are close together, so that ports often tie. An answer is checked while the
/// previous cycle's inputs are still on the pins.
void stimulate(Lockstep& bench) {
  const int ports = bench.parameter("Ports");
  const int level_bits = bench.parameter("LevelBits");
  const Pin& candidates = bench["candidates_i"];
  const Pin& levels = bench["levels_i"];

  while (bench.next_cycle()) {
    if (bench.was_reset()) bench["seed_i"].set(1 + bench.up_to(UINT32_MAX - 1));
    const int chosen = static_cast<int>(bench["port_o"].get());
    for (int port = 0; port < ports && bench["valid_o"].get() != 0; ++port) {
      if (candidates.field(port, 1) == 0) continue;
      const std::uint64_t level = levels.field(port, level_bits);
      bench.require(candidates.field(chosen, 1) != 0 && levels.field(chosen, level_bits) <= level,
                    "the least loaded candidate is chosen");
      bench.cover("a tie that a later port wins",
                  port < chosen && level == levels.field(chosen, level_bits));
    }
    bench["request_i"].set(bench.sometimes(0));
    const std::uint64_t base = bench.below(1U << level_bits);
    const std::uint64_t spread = bench.up_to((1U << level_bits) - 1);
    for (int port = 0; port < ports; ++port) {
      candidates.set_field(port, 1, bench.sometimes(1));
      levels.set_field(port, level_bits, base + bench.up_to(spread));
    }
  }
}

const Bench<rtl::RouteSelector, WEFT_ROUTE_SELECTOR_VARIANTS> kBench(
    "route_selector", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.seed_i, b.request_i, b.candidates_i, b.levels_i,
                      b.valid_o, b.port_o);
    });

}  // namespace
}  // namespace weft::test::route_selector_bench
