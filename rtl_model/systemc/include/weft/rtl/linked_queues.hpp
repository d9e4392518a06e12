#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// A pipelined cell allocator with linked queues. sv/linked_queues.sv describes the ports.
template <unsigned Cells, unsigned Queues>
class LinkedQueues : public sc_module {
 public:
  using Cell = Bits<index_bits(Cells)>;
  using Queue = Bits<index_bits(Queues)>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<bool> push_valid_i{"push_valid_i"};
  sc_out<bool> push_ready_o{"push_ready_o"};
  sc_in<Queue> push_queue_i{"push_queue_i"};
  sc_out<bool> pushed_valid_o{"pushed_valid_o"};
  sc_out<Cell> pushed_cell_o{"pushed_cell_o"};
  sc_in<bool> pop_valid_i{"pop_valid_i"};
  sc_in<Queue> pop_queue_i{"pop_queue_i"};
  sc_out<bool> popped_valid_o{"popped_valid_o"};
  sc_out<Cell> popped_cell_o{"popped_cell_o"};

  SC_HAS_PROCESS(LinkedQueues);
  explicit LinkedQueues(const sc_module_name& name) : sc_module(name) {
    SC_CTHREAD(move_cells, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kFreeListWords = 1U << index_bits(Cells);

  void move_cells() {
    for (unsigned queue = 0; queue < Queues; ++queue) {
      heads_[queue] = queue;
      tails_[queue] = queue;
    }
    fresh_ = Queues;
    oldest_free_ = 0;
    newest_free_ = 0;
    has_returned_ = false;
    bool has_pushed = false;
    bool has_popped = false;
    Cell pushed = 0;
    Cell popped = 0;
    push_ready_o = true;
    pushed_valid_o = false;
    pushed_cell_o = 0;
    popped_valid_o = false;
    popped_cell_o = 0;
    wait();
    while (true) {
      pushed_valid_o = has_pushed;
      pushed_cell_o = pushed;
      popped_valid_o = has_popped;
      popped_cell_o = popped;

      has_popped = pop_valid_i.read();
      if (has_popped) {
        popped = heads_[pop_queue_i.read()];
        heads_[pop_queue_i.read()] = links_[popped];
      }
      has_pushed = push_valid_i.read() && push_ready_o.read();
      if (has_pushed) {
        const Cell new_tail = take_free_cell();
        pushed = tails_[push_queue_i.read()];
        links_[pushed] = new_tail;
        tails_[push_queue_i.read()] = new_tail;
      }
      tend_free_list();
      push_ready_o = fresh_ != Cells || has_returned_;
      wait();
    }
  }

  Cell take_free_cell() {
    Cell cell = returned_;
    if (fresh_ != Cells) {
      cell = fresh_;
      ++fresh_;
    } else {
      has_returned_ = false;
    }
    return cell;
  }

  /// The free list can never fill, because each queue always keeps one cell.
  void tend_free_list() {
    if (!has_returned_ && oldest_free_ != newest_free_) {
      returned_ = free_list_[oldest_free_];
      has_returned_ = true;
      ++oldest_free_;
    }
    if (popped_valid_o.read()) {
      free_list_[newest_free_] = popped_cell_o.read();
      ++newest_free_;
    }
  }

  std::array<Cell, Queues> heads_;
  std::array<Cell, Queues> tails_;
  std::array<Cell, Cells> links_;
  std::array<Cell, kFreeListWords> free_list_;
  Cell oldest_free_;
  Cell newest_free_;
  Cell returned_;
  Bits<index_bits(Cells + 1)> fresh_;
  bool has_returned_ = false;
};

}  // namespace weft::rtl
