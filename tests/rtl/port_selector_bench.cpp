#include <deque>

#include <weft/rtl/port_selector.hpp>

#include "stimulus.hpp"

namespace weft::test::port_selector_bench {
namespace {

/// The mask of the candidate ports that have the minimum load level.
std::uint64_t least_loaded(Lockstep& bench) {
  std::uint64_t ports = 0;
  std::uint64_t least = UINT64_MAX;
  for (int port = 0; port < bench.parameter("Ports"); ++port) {
    const std::uint64_t level = bench["levels_i"].field(port, bench.parameter("LevelBits"));
    if (bench["candidates_i"].field(port, 1) == 0 || level > least) continue;
    ports = (level < least ? 0 : ports) | 1U << port;
    least = level;
  }
  return ports;
}

void stimulate(Lockstep& bench) {
  const int level_bits = bench.parameter("LevelBits");
  std::deque<std::uint64_t> allowed;
  while (bench.next_cycle()) {
    if (bench.was_reset()) allowed.clear();
    bench["request_valid_i"].set(bench.sometimes(0));
    bench["choice_ready_i"].set(bench.sometimes(1));
    for (const char* port : {"candidates_i", "draw_i", "tag_i"}) bench[port].set(bench.any(port));
    for (int port = 0; port < bench.parameter("Ports"); ++port)
      bench["levels_i"].set_field(port, level_bits, bench.up_to((1U << level_bits) - 1));
    bench.settle();
    if (passes(bench, "request_valid_i", "request_ready_o")) allowed.push_back(least_loaded(bench));
    if (!passes(bench, "choice_valid_o", "choice_ready_i")) continue;
    const std::uint64_t ports = allowed.at(0);
    allowed.pop_front();
    bench.cover("a tie", (ports & (ports - 1)) != 0);
    bench.cover("no candidate", ports == 0);
    bench.require(bench["is_found_o"].get() == (ports >> bench["port_o"].get() & 1U) &&
                      (bench["is_found_o"].get() != 0) == (ports != 0),
                  "the choice is a least loaded candidate");
  }
}

const Bench<rtl::PortSelector, WEFT_PORT_SELECTOR_VARIANTS> kBench(
    "port_selector", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.request_valid_i, b.request_ready_o, b.candidates_i,
                      b.levels_i, b.draw_i, b.tag_i, b.choice_valid_o, b.choice_ready_i,
                      b.is_found_o, b.port_o, b.tag_o);
    });

}  // namespace
}  // namespace weft::test::port_selector_bench
