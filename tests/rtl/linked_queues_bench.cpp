#include <deque>
#include <set>

#include <weft/rtl/linked_queues.hpp>

#include "lockstep.hpp"

namespace weft::test::linked_queues_bench {
namespace {

/// The reference is a set of std::deque.
void stimulate(Lockstep& bench) {
  const auto queue_count = static_cast<std::size_t>(bench.parameter("Queues"));
  const std::size_t room = bench.parameter("Cells") - queue_count;
  std::vector<std::deque<std::uint64_t>> queues;
  std::vector<int> lengths;
  std::deque<std::uint64_t> pushes;  // the queue of each push that is not yet answered
  std::deque<std::uint64_t> pops;
  std::set<std::uint64_t> held;
  int cycles_refusing = 0;
  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      queues.assign(queue_count, {});
      lengths.assign(queue_count, 0);
      pushes.clear();
      pops.clear();
      held.clear();
    }
    if (bench["popped_valid_o"].get() != 0) {
      auto& queue = queues[pops.at(0)];
      bench.require(bench["popped_cell_o"].get() == queue.at(0), "cells leave in order");
      held.erase(queue.front());
      queue.pop_front();
      pops.pop_front();
    }
    if (bench["pushed_valid_o"].get() != 0) {
      const std::uint64_t cell = bench["pushed_cell_o"].get();
      bench.require(cell < room + queue_count && held.insert(cell).second,
                    "a free cell is given out");
      queues[pushes.at(0)].push_back(cell);
      pushes.pop_front();
    }
    const bool is_ready = bench["push_ready_o"].get() != 0;
    cycles_refusing = !is_ready && held.size() + pushes.size() < room ? cycles_refusing + 1 : 0;
    bench.require(cycles_refusing <= 2, "no cell is lost");
    bench.cover("a full memory", held.size() == room);

    const std::uint64_t from = bench.up_to(queue_count - 1);
    const std::uint64_t to = bench.up_to(queue_count - 1);
    const bool has_pop = lengths[from] > 0 && bench.sometimes(0);
    bench.cover("a pop right behind another", has_pop && !pops.empty() && pops.back() == from);
    bench["pop_valid_i"].set(has_pop);
    bench["pop_queue_i"].set(from);
    bench["push_valid_i"].set(bench.sometimes(1));
    bench["push_queue_i"].set(to);
    if (has_pop) {
      --lengths[from];
      pops.push_back(from);
    }
    if (is_ready && bench["push_valid_i"].get() != 0) {
      ++lengths[to];
      pushes.push_back(to);
    }
  }
}

const Bench<rtl::LinkedQueues, WEFT_LINKED_QUEUES_VARIANTS> kBench(
    "linked_queues", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.push_valid_i, b.push_ready_o, b.push_queue_i,
                      b.pushed_valid_o, b.pushed_cell_o, b.pop_valid_i, b.pop_queue_i,
                      b.popped_valid_o, b.popped_cell_o);
    });

}  // namespace
}  // namespace weft::test::linked_queues_bench
