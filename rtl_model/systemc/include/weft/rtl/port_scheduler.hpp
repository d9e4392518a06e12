#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// Strict and weighted scheduling of eight queues. sv/port_scheduler.sv describes the ports.
template <unsigned CountBits, unsigned SizeBits, unsigned QuantumBits>
class PortScheduler : public sc_module {
 public:
  using Count = Bits<CountBits>;
  using Size = Bits<SizeBits>;
  using Quanta = Bits<8 * QuantumBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<64>> outranked_by_i{"outranked_by_i"};
  sc_in<Quanta> quanta_i{"quanta_i"};
  sc_in<bool> enqueue_i{"enqueue_i"};
  sc_in<Bits<3>> enqueue_priority_i{"enqueue_priority_i"};
  sc_in<Size> enqueue_cells_i{"enqueue_cells_i"};
  sc_in<Bits<8>> paused_i{"paused_i"};
  sc_in<bool> may_choose_i{"may_choose_i"};
  sc_out<bool> choice_valid_o{"choice_valid_o"};
  sc_in<bool> choice_ready_i{"choice_ready_i"};
  sc_out<Bits<3>> priority_o{"priority_o"};
  sc_out<Count> queue_cells_o{"queue_cells_o"};
  sc_in<bool> size_valid_i{"size_valid_i"};
  sc_in<Bits<14>> size_bytes_i{"size_bytes_i"};
  sc_in<Size> size_cells_i{"size_cells_i"};
  sc_out<Count> port_cells_o{"port_cells_o"};

  SC_HAS_PROCESS(PortScheduler);
  explicit PortScheduler(const sc_module_name& name) : sc_module(name) {
    SC_CTHREAD(schedule, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  void schedule() {
    for (unsigned queue = 0; queue < 8; ++queue) {
      depths_[queue] = 0;
      balances_[queue] = 0;
    }
    last_turn_ = 0;
    has_chosen_ = false;
    has_rivals_ = false;
    choice_valid_o = false;
    priority_o = 0;
    queue_cells_o = 0;
    port_cells_o = 0;
    wait();
    while (true) {
      if (has_chosen_) {
        await_size();
      } else {
        choose();
      }
      keep_counts();
      wait();
    }
  }

  /// Chooses a queue. If all competing queues have a negative balance, starts a new round instead.
  void choose() {
    const Bits<8> rivals = first_rank();
    has_rivals_ = Bits<8>(rivals & (rivals - 1U)) != 0;
    Bits<8> eligible = 0;
    for (unsigned queue = 0; queue < 8; ++queue)
      eligible[queue] = rivals[queue] && !(has_rivals_ && balances_[queue][QuantumBits]);
    has_chosen_ = eligible != 0 && may_choose_i.read();
    if (has_chosen_) offer(eligible);
    for (unsigned queue = 0; queue < 8; ++queue) {
      if (eligible == 0 && rivals[queue])
        balances_[queue] += field<QuantumBits>(quanta_i.read(), queue);
    }
  }

  /// Waits until the choice has been accepted and the packet's size has come back.
  void await_size() {
    if (choice_ready_i.read()) choice_valid_o = false;
    if (size_valid_i.read() && has_rivals_) balances_[priority_o.read()] -= size_bytes_i.read();
    has_chosen_ = !size_valid_i.read();
  }

  /// The queues that may send, and that no other such queue outranks.
  Bits<8> first_rank() {
    Bits<8> ready = 0;
    for (unsigned queue = 0; queue < 8; ++queue)
      ready[queue] = depths_[queue] != 0 && !paused_i.read()[queue];
    Bits<8> first = 0;
    for (unsigned queue = 0; queue < 8; ++queue)
      first[queue] = ready[queue] && (ready & field<8>(outranked_by_i.read(), queue)) == 0;
    return first;
  }

  void offer(const Bits<8>& eligible) {
    Bits<3> choice = 0;
    for (unsigned distance = 8; distance > 0; --distance) {
      const Bits<3> queue = last_turn_ + distance;
      if (eligible[queue.to_uint()]) choice = queue;
    }
    if (has_rivals_) last_turn_ = choice;
    choice_valid_o = true;
    priority_o = choice;
    queue_cells_o = depths_[choice];
  }

  void keep_counts() {
    const Count joining = enqueue_i.read() ? Count(enqueue_cells_i.read()) : Count(0);
    const Count leaving = size_valid_i.read() ? Count(size_cells_i.read()) : Count(0);
    for (unsigned queue = 0; queue < 8; ++queue) {
      if (depths_[queue] == 0 && !balances_[queue][QuantumBits]) balances_[queue] = 0;
      if (enqueue_priority_i.read() == queue) depths_[queue] += joining;
      if (priority_o.read() == queue) depths_[queue] -= leaving;
    }
    port_cells_o = Count(port_cells_o.read() + joining - leaving);
  }

  std::array<Count, 8> depths_;
  std::array<Bits<QuantumBits + 1>, 8> balances_;  ///< in two's complement
  Bits<3> last_turn_;
  bool has_chosen_ = false;
  bool has_rivals_ = false;
};

}  // namespace weft::rtl
