#include <deque>
#include <set>

#include <weft/rtl/cell_queues.hpp>

#include "lockstep.hpp"

namespace weft::test::cell_queues_bench {
namespace {

/// Pushes even when the pool is full, and pops even when a queue is empty. The reference is a set
/// of std::deque.
void stimulate(Lockstep& bench) {
  const auto cells = static_cast<std::uint64_t>(bench.parameter("Cells"));
  std::vector<std::deque<std::uint64_t>> queues;
  std::set<std::uint64_t> held;
  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      queues.assign(bench.parameter("Queues"), {});
      held.clear();
    }
    for (const std::string name : {"push", "pop"}) {
      bench[name + "_i"].set(bench.sometimes(name == "push" ? 0 : 1));
      bench[name + "_queue_i"].set(bench.up_to(queues.size() - 1));
    }
    bench.settle();
    bench.require(bench["free_cells_o"].get() == cells - held.size(), "no cell is lost");

    auto& to = queues[bench["push_queue_i"].get()];
    auto& from = queues[bench["pop_queue_i"].get()];
    const bool pops = bench["pop_i"].get() != 0 && !from.empty();
    bench.cover("a push to a full pool", bench["push_i"].get() != 0 && held.size() == cells);
    if (bench["push_i"].get() != 0 && held.size() < cells) {
      bench.cover("a push behind a last cell that leaves", pops && &to == &from && to.size() == 1);
      to.push_back(bench["push_cell_o"].get());
      bench.require(to.back() < cells && held.insert(to.back()).second, "a free cell is given out");
    }
    if (pops) {
      bench.require(bench["pop_cell_o"].get() == from.front(), "cells leave in order");
      held.erase(from.front());
      from.pop_front();
    }
  }
}

const Bench<rtl::CellQueues, WEFT_CELL_QUEUES_VARIANTS> kBench(
    "cell_queues", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.push_i, b.push_queue_i, b.push_cell_o, b.pop_i,
                      b.pop_queue_i, b.pop_cell_o, b.has_cells_o, b.free_cells_o);
    });

}  // namespace
}  // namespace weft::test::cell_queues_bench
