#include <array>
#include <deque>
#include <optional>

#include <weft/rtl/port_scheduler.hpp>

#include "stimulus.hpp"

namespace weft::test::port_scheduler_bench {
namespace {

struct QueuedPacket {
  std::uint64_t bytes;
  std::uint64_t cells;
};

class Port {
 public:
  explicit Port(Lockstep& bench) : bench_(bench) {
    const std::uint64_t top = bench.up_to(3);
    for (std::uint64_t& level : levels_) level = bench.up_to(top);
    for (int queue = 0; queue < 8; ++queue) {
      for (int other = 0; other < 8; ++other)
        bench["outranked_by_i"].set_field(8 * queue + other, 1, levels_[other] > levels_[queue]);
      bench["quanta_i"].set_field(queue, bench.parameter("QuantumBits"), 500 + bench.up_to(8000));
    }
  }

  void run_cycle() {
    check_choice();
    best_level_.reset();
    if (bench_.chance(0.02)) bench_["paused_i"].set(bench_.sometimes(3) ? bench_.below(256) : 0);
    for (int queue = 0; queue < 8; ++queue) {
      if (!queues_[queue].empty() && bench_["paused_i"].field(queue, 1) == 0)
        best_level_ = std::max(best_level_.value_or(0), levels_[queue]);
    }
    bench_["may_choose_i"].set(bench_.sometimes(2));
    give_size();
    bench_["choice_ready_i"].set(bench_.sometimes(1));
    if (passes(bench_, "choice_valid_o", "choice_ready_i")) is_taken_ = true;
    enqueue();
  }

 private:
  void check_choice() {
    bench_.require(bench_["port_cells_o"].get() == cells_, "the port's cells are counted");
    const bool is_offered = bench_["choice_valid_o"].get() != 0;
    if (std::exchange(was_offered_, is_offered) || !is_offered) return;
    const std::uint64_t queue = bench_["priority_o"].get();
    bench_.require(!queues_[queue].empty() &&
                       bench_["paused_i"].field(static_cast<int>(queue), 1) == 0 &&
                       best_level_ == levels_[queue] && bench_["may_choose_i"].get() != 0,
                   "the choice may send, and no queue that may outranks it");
  }

  void give_size() {
    bench_["size_valid_i"].set(is_taken_ && bench_.chance(0.6));
    if (bench_["size_valid_i"].get() == 0) return;
    std::deque<QueuedPacket>& queue = queues_[bench_["priority_o"].get()];
    bench_["size_bytes_i"].set(queue.front().bytes);
    bench_["size_cells_i"].set(queue.front().cells);
    cells_ -= queue.front().cells;
    queue.pop_front();
    is_taken_ = false;
  }

  void enqueue() {
    const QueuedPacket packet{60 + bench_.up_to(16'000), 1 + bench_.any("enqueue_cells_i") / 2};
    const bool has_room = bench_["port_cells_o"].can_hold(cells_ + packet.cells);
    bench_.cover("a full port", !has_room);
    bench_["enqueue_i"].set(has_room && bench_.sometimes(0) && bench_.chance(0.3));
    bench_["enqueue_priority_i"].set(bench_.up_to(7));
    bench_["enqueue_cells_i"].set(packet.cells);
    if (bench_["enqueue_i"].get() == 0) return;
    queues_[bench_["enqueue_priority_i"].get()].push_back(packet);
    cells_ += packet.cells;
  }

  Lockstep& bench_;
  std::array<std::uint64_t, 8> levels_{};
  std::array<std::deque<QueuedPacket>, 8> queues_{};
  std::optional<std::uint64_t> best_level_;  ///< of the queues that may send, at the last edge
  std::uint64_t cells_ = 0;
  bool was_offered_ = false;
  bool is_taken_ = false;
};

void stimulate(Lockstep& bench) { run_afresh<Port>(bench); }

const Bench<rtl::PortScheduler, WEFT_PORT_SCHEDULER_VARIANTS> kBench(
    "port_scheduler", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.outranked_by_i, b.quanta_i, b.enqueue_i,
                      b.enqueue_priority_i, b.enqueue_cells_i, b.paused_i, b.may_choose_i,
                      b.choice_valid_o, b.choice_ready_i, b.priority_o, b.queue_cells_o,
                      b.size_valid_i, b.size_bytes_i, b.size_cells_i, b.port_cells_o);
    });

}  // namespace
}  // namespace weft::test::port_scheduler_bench
