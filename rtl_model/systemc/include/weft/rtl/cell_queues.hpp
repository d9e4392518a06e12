#pragma once

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// A cell allocator and linked queues. sv/cell_queues.sv describes the ports.
template <unsigned Cells, unsigned Queues>
class CellQueues : public sc_module {
 public:
  using Cell = Bits<index_bits(Cells)>;
  using Queue = Bits<index_bits(Queues)>;
  using Count = Bits<index_bits(Cells + 1)>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<bool> push_i{"push_i"};
  sc_in<Queue> push_queue_i{"push_queue_i"};
  sc_out<Cell> push_cell_o{"push_cell_o"};
  sc_in<bool> pop_i{"pop_i"};
  sc_in<Queue> pop_queue_i{"pop_queue_i"};
  sc_out<Cell> pop_cell_o{"pop_cell_o"};
  sc_out<Bits<Queues>> has_cells_o{"has_cells_o"};
  sc_out<Count> free_cells_o{"free_cells_o"};

  SC_HAS_PROCESS(CellQueues);
  explicit CellQueues(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(drive_outputs);
    sensitive << pop_queue_i << ever_used_ << stacked_ << has_cells_;
    for (unsigned cell = 0; cell < Cells; ++cell) sensitive << stack_[cell];
    for (unsigned queue = 0; queue < Queues; ++queue) sensitive << heads_[queue];
    SC_CTHREAD(move_cells, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  Count free_cells() { return Count(Cells - ever_used_.read() + stacked_.read()); }

  Cell next_free() {
    Cell cell = ever_used_.read();
    if (stacked_.read() != 0) cell = stack_[Cell(stacked_.read() - 1U)].read();
    return cell;
  }

  void drive_outputs() {
    const unsigned queue = pop_queue_i.read().to_uint();
    push_cell_o = next_free();
    pop_cell_o = has_cells_.read()[queue] ? heads_[queue].read() : Cell(0);
    has_cells_o = has_cells_.read();
    free_cells_o = free_cells();
  }

  // The memories are not cleared: nothing reads a word before it is written.
  void move_cells() {
    ever_used_ = 0;
    stacked_ = 0;
    has_cells_ = 0;
    wait();
    while (true) {
      const Count room = free_cells();
      const unsigned from = pop_queue_i.read().to_uint();
      const unsigned to = push_queue_i.read().to_uint();
      const bool pushes = push_i.read() && room != 0;
      Bits<Queues> has_cells = has_cells_.read();
      Count stacked = stacked_.read();
      if (pushes && stacked == 0) ever_used_ = Count(ever_used_.read() + 1U);
      if (pushes && stacked != 0) --stacked;
      if (pop_i.read() && has_cells[from]) {
        const Cell cell = heads_[from].read();
        stack_[Cell(stacked)] = cell;
        ++stacked;
        heads_[from] = next_[cell].read();
        has_cells[from] = cell != tails_[from].read();
      }
      if (pushes) {
        append(to, next_free(), has_cells[to]);
        has_cells[to] = true;
      }
      stacked_ = stacked;
      has_cells_ = has_cells;
      wait();
    }
  }

  void append(unsigned queue, const Cell& cell, bool has_tail) {
    if (has_tail) {
      next_[tails_[queue].read()] = cell;
    } else {
      heads_[queue] = cell;
    }
    tails_[queue] = cell;
  }

  sc_signal<Count> ever_used_{"ever_used"};
  sc_signal<Count> stacked_{"stacked"};
  sc_signal<Bits<Queues>> has_cells_{"has_cells"};
  sc_vector<sc_signal<Cell>> next_{"next", Cells};
  sc_vector<sc_signal<Cell>> stack_{"stack", Cells};
  sc_vector<sc_signal<Cell>> heads_{"heads", Queues};
  sc_vector<sc_signal<Cell>> tails_{"tails", Queues};
};

}  // namespace weft::rtl
