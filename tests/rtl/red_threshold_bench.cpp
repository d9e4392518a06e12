#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include <weft/rtl/red_threshold.hpp>

#include "lockstep.hpp"

namespace weft::test::red_threshold_bench {
namespace {

/// Each random threshold must be within its queue's curve, and in the lower half as often as in the
/// upper half.
void stimulate(Lockstep& bench) {
  using Curve = std::array<std::uint64_t, 3>;  // kmin, kmax and slope
  const auto queues = static_cast<std::uint64_t>(bench.parameter("Queues"));
  std::vector<Curve> curves(queues);
  std::deque<Curve> asked;
  std::uint64_t words_written = 0;
  double draws = 0;
  double lower_draws = 0;
  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      asked.clear();
      words_written = 0;
      bench["seed_i"].set(bench.below(UINT32_MAX) + 1);
    }
    if (bench["valid_o"].get() != 0) {
      const auto [kmin, kmax, slope] = asked.at(0);
      const std::uint64_t drawn = bench["threshold_bytes_o"].get();
      bench.require(drawn >= std::min(kmin, kmax) && drawn <= std::min(kmin + slope, kmax),
                    "a threshold is on its curve");
      bench.cover("a threshold at kmax", drawn == kmax);
      if (slope > 1000 && kmin + slope < kmax) {
        ++draws;
        lower_draws += drawn < kmin + slope / 2 ? 1 : 0;
      }
      asked.pop_front();
    }
    const bool is_filling = words_written < 3 * queues;
    const std::uint64_t word = is_filling ? words_written++ : bench.below(3 * queues);
    const bool writes = is_filling || bench.sometimes(1);
    bench["table_write_i"].set(writes ? 1U << word % 3 : 0);
    bench["table_index_i"].set(word / 3);
    bench["table_bytes_i"].set(bench.any("table_bytes_i"));
    if (writes) curves[word / 3][word % 3] = bench["table_bytes_i"].get();
    bench["request_i"].set(!is_filling && bench.sometimes(0));
    bench["queue_i"].set(bench.below(queues));
    if (bench["request_i"].get() != 0) asked.push_back(curves[bench["queue_i"].get()]);
  }
  bench.require(std::abs(lower_draws - draws / 2) < 2.5 * std::sqrt(draws),
                "draws are even, within five deviations");
}

const Bench<rtl::RedThreshold, WEFT_RED_THRESHOLD_VARIANTS> kBench(
    "red_threshold", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.seed_i, b.table_write_i, b.table_index_i,
                      b.table_bytes_i, b.request_i, b.queue_i, b.valid_o, b.threshold_bytes_o);
    });

}  // namespace
}  // namespace weft::test::red_threshold_bench
