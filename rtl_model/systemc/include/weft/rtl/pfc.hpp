#pragma once

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// The generator of pause frames and the pause timers. sv/pfc.sv describes the ports.
template <unsigned Priorities, unsigned TickBits>
class Pfc : public sc_module {
 public:
  using Ticks = Bits<TickBits>;
  using Mask = Bits<Priorities>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Ticks> elapsed_i{"elapsed_i"};
  sc_in<Ticks> quantum_i{"quantum_i"};
  sc_in<Bits<16>> pause_quanta_i{"pause_quanta_i"};
  sc_in<Ticks> refresh_ticks_i{"refresh_ticks_i"};
  sc_in<Mask> wanted_i{"wanted_i"};
  sc_out<bool> has_frame_o{"has_frame_o"};
  sc_out<Mask> frame_enabled_o{"frame_enabled_o"};
  sc_out<Bits<Priorities * 16>> frame_quanta_o{"frame_quanta_o"};
  sc_in<bool> take_frame_i{"take_frame_i"};
  sc_out<bool> is_pausing_o{"is_pausing_o"};
  sc_out<Ticks> refresh_left_o{"refresh_left_o"};
  sc_in<bool> load_i{"load_i"};
  sc_in<Bits<index_bits(Priorities)>> load_priority_i{"load_priority_i"};
  sc_in<Bits<16>> load_quanta_i{"load_quanta_i"};
  sc_out<Mask> paused_o{"paused_o"};
  sc_out<Bits<Priorities * TickBits>> pause_left_o{"pause_left_o"};

  SC_HAS_PROCESS(Pfc);
  explicit Pfc(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(offer_frame);
    sensitive << wanted_i << pause_quanta_i << told_ << refresh_left_;
    SC_METHOD(show_timers);
    for (unsigned priority = 0; priority < Priorities; ++priority) sensitive << left_[priority];
    SC_CTHREAD(generate, clk_i.pos());
    reset_signal_is(rst_ni, false);
    SC_CTHREAD(run_timers, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  Ticks run_down(const Ticks& left) {
    return left > elapsed_i.read() ? Ticks(left - elapsed_i.read()) : Ticks(0);
  }

  void offer_frame() {
    const Mask wanted = wanted_i.read();
    const Mask told = told_.read();
    Bits<Priorities* 16> quanta = 0;
    for (unsigned priority = 0; priority < Priorities; ++priority) {
      if (wanted[priority]) quanta |= placed<Priorities * 16, 16>(pause_quanta_i.read(), priority);
    }
    has_frame_o = wanted != told || (told != 0 && refresh_left_.read() == 0);
    frame_enabled_o = wanted | told;
    frame_quanta_o = quanta;
    is_pausing_o = told != 0;
    refresh_left_o = refresh_left_.read();
  }

  void show_timers() {
    Mask paused = 0;
    Bits<Priorities* TickBits> left = 0;
    for (unsigned priority = 0; priority < Priorities; ++priority) {
      paused[priority] = left_[priority].read() != 0;
      left |= placed<Priorities * TickBits, TickBits>(left_[priority].read(), priority);
    }
    paused_o = paused;
    pause_left_o = left;
  }

  void generate() {
    told_ = 0;
    refresh_left_ = 0;
    wait();
    while (true) {
      if (take_frame_i.read()) {
        told_ = wanted_i.read();
        refresh_left_ = refresh_ticks_i.read();
      } else {
        refresh_left_ = run_down(refresh_left_.read());
      }
      wait();
    }
  }

  void run_timers() {
    using Product = Bits<TickBits + 16>;
    for (unsigned priority = 0; priority < Priorities; ++priority) left_[priority] = 0;
    wait();
    while (true) {
      const Product loaded = Product(load_quanta_i.read()) * Product(quantum_i.read());
      for (unsigned priority = 0; priority < Priorities; ++priority) {
        if (load_i.read() && load_priority_i.read() == priority) {
          left_[priority] = Ticks(loaded >> 16);
        } else {
          left_[priority] = run_down(left_[priority].read());
        }
      }
      wait();
    }
  }

  sc_signal<Mask> told_{"told"};
  sc_signal<Ticks> refresh_left_{"refresh_left"};
  sc_vector<sc_signal<Ticks>> left_{"left", Priorities};
};

}  // namespace weft::rtl
