#include <weft/rtl/pfc.hpp>

#include "lockstep.hpp"

namespace weft::test::pfc_bench {
namespace {

/// Time mostly advances by one tick per cycle. Pauses and refresh intervals are short enough to
/// expire.
void stimulate(Lockstep& bench) {
  const Pin& wanted = bench["wanted_i"];
  std::uint64_t was_paused = 0;
  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      bench["quantum_i"].set(bench.chance(0.7) ? bench.up_to(200'000) : bench.any("quantum_i"));
      bench["pause_quanta_i"].set(bench.any("pause_quanta_i"));
      bench["refresh_ticks_i"].set(bench.up_to(100));
      was_paused = 0;
    }
    const std::uint64_t paused = bench["paused_o"].get();
    bench.cover("a pause that runs out", (was_paused & ~paused) != 0 && bench["load_i"].get() == 0);
    bench.cover("a refresh", bench["take_frame_i"].get() == 0 && bench["is_pausing_o"].get() != 0 &&
                                 bench["refresh_left_o"].get() == 0);
    was_paused = paused;

    bench["elapsed_i"].set(bench.chance(0.02) ? bench.any("elapsed_i") : bench.sometimes(0));
    if (bench.sometimes(1) && bench.chance(0.2)) wanted.set(bench.any("wanted_i"));
    bench["load_i"].set(bench.sometimes(2) && bench.chance(0.3));
    bench["load_priority_i"].set(bench.any("load_priority_i"));
    bench["load_quanta_i"].set(bench.any("load_quanta_i"));
    bench.settle();
    bench["take_frame_i"].set(bench["has_frame_o"].get() != 0 && bench.sometimes(3));
  }
}

const Bench<rtl::Pfc, WEFT_PFC_VARIANTS> kBench("pfc", stimulate, [](auto& b) {
  return std::tie(b.clk_i, b.rst_ni, b.elapsed_i, b.quantum_i, b.pause_quanta_i, b.refresh_ticks_i,
                  b.wanted_i, b.has_frame_o, b.frame_enabled_o, b.frame_quanta_o, b.take_frame_i,
                  b.is_pausing_o, b.refresh_left_o, b.load_i, b.load_priority_i, b.load_quanta_i,
                  b.paused_o, b.pause_left_o);
});

}  // namespace
}  // namespace weft::test::pfc_bench
