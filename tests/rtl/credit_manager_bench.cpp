#include <algorithm>

#include <weft/rtl/credit_manager.hpp>

#include "lockstep.hpp"

namespace weft::test::credit_manager_bench {
namespace {

/// Requests come in every combination, and now and then for a lane that does not exist.
void stimulate(Lockstep& bench) {
  const int counter_bits = bench.parameter("CounterBits");
  const int buffer_bits = bench.parameter("BufferBits");
  const std::uint64_t max_blocks = (1U << counter_bits) - 1;
  const auto request = [&](const std::string& name, int stream) {
    bench[name + "_i"].set(bench.sometimes(stream));
    bench[name + "_lane_i"].set(bench.below(1U << bench[name + "_lane_i"].width()));
    return static_cast<int>(bench[name + "_lane_i"].get());
  };
  const auto free_blocks = [&](int lane) {
    return bench["free_blocks_o"].field(lane, buffer_bits);
  };

  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      bench["buffer_blocks_i"].set(bench.any("buffer_blocks_i"));
      bench.settle();
    }
    const int sending = request("send", 0);
    const std::uint64_t blocks = bench.up_to(bench["credits_o"].field(sending, counter_bits));
    bench["send_blocks_i"].set(blocks);
    bench.cover("a total that wraps",
                bench["send_i"].get() != 0 &&
                    bench["blocks_sent_o"].field(sending, counter_bits) + blocks > max_blocks);

    const std::uint64_t room = free_blocks(request("receive", 1));
    bench["receive_blocks_i"].set(bench.up_to(std::min(max_blocks, room + bench.below(2))));

    const std::uint64_t held = bench["buffer_blocks_i"].get() - free_blocks(request("release", 2));
    bench["release_blocks_i"].set(bench.up_to(std::min(max_blocks, held)));

    request("update", 3);
    bench["update_limit_i"].set(bench.any("update_limit_i"));
    bench["update_sent_i"].set(bench.any("update_sent_i"));
    request("advertise", 4);

    bench.settle();
    bench.cover("an overrun", bench["overrun_o"].get() != 0);
    bench.cover("more room than may be offered", room > (max_blocks + 1) / 2);
  }
}

const Bench<rtl::CreditManager, WEFT_CREDIT_MANAGER_VARIANTS> kBench(
    "credit_manager", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.buffer_blocks_i, b.send_i, b.send_lane_i,
                      b.send_blocks_i, b.credits_o, b.receive_i, b.receive_lane_i,
                      b.receive_blocks_i, b.overrun_o, b.release_i, b.release_lane_i,
                      b.release_blocks_i, b.free_blocks_o, b.update_i, b.update_lane_i,
                      b.update_limit_i, b.update_sent_i, b.advertise_i, b.advertise_lane_i,
                      b.limit_o, b.blocks_sent_o, b.has_news_o);
    });

}  // namespace
}  // namespace weft::test::credit_manager_bench
