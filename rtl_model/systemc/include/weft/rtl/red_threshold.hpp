#pragma once

#include <array>

#include <weft/rtl/xorshift.hpp>

namespace weft::rtl {

/// Draws the queue length above which a packet is marked. sv/red_threshold.sv describes the ports.
template <unsigned Queues>
class RedThreshold : public sc_module {
 public:
  using Queue = Bits<index_bits(Queues)>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<32>> seed_i{"seed_i"};
  sc_in<Bits<3>> table_write_i{"table_write_i"};
  sc_in<Queue> table_index_i{"table_index_i"};
  sc_in<Bits<32>> table_bytes_i{"table_bytes_i"};
  sc_in<bool> request_i{"request_i"};
  sc_in<Queue> queue_i{"queue_i"};
  sc_out<bool> valid_o{"valid_o"};
  sc_out<Bits<32>> threshold_bytes_o{"threshold_bytes_o"};

  SC_HAS_PROCESS(RedThreshold);
  explicit RedThreshold(const sc_module_name& name) : sc_module(name) {
    SC_CTHREAD(draw_thresholds, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kStages = 3;

  /// Runs the stages from last to first, so that each reads the previous cycle's value of the stage
  /// before it.
  void draw_thresholds() {
    Bits<32> lfsr = 0;
    for (unsigned stage = 0; stage < kStages; ++stage) is_full_[stage] = false;
    valid_o = false;
    threshold_bytes_o = 0;
    wait();
    while (true) {
      valid_o = is_full_[2];
      if (is_full_[2]) {
        const Bits<33> drawn = Bits<33>(kmin_[2]) + rise_[2];
        threshold_bytes_o = drawn > kmax_[2] ? kmax_[2] : Bits<32>(drawn);
      }
      for (unsigned stage = kStages - 1; stage > 0; --stage) {
        is_full_[stage] = is_full_[stage - 1];
        kmin_[stage] = kmin_[stage - 1];
        kmax_[stage] = kmax_[stage - 1];
        rise_[stage] = rise_[stage - 1];
      }
      rise_[2] = Bits<48>(rise_[2]) * Bits<48>(lfsr >> 16) >> 16;
      if (is_full_[1]) lfsr = next_draw(lfsr, seed_i.read());

      for (unsigned table = 0; table < 3; ++table) {
        if (table_write_i.read()[table])
          curves_[table][table_index_i.read()] = table_bytes_i.read();
      }
      is_full_[0] = request_i.read();
      if (request_i.read()) {
        kmin_[0] = curves_[0][queue_i.read()];
        kmax_[0] = curves_[1][queue_i.read()];
        rise_[0] = curves_[2][queue_i.read()];
      }
      wait();
    }
  }

  std::array<std::array<Bits<32>, Queues>, 3> curves_;
  // The contents of each pipeline stage.
  std::array<bool, kStages> is_full_;
  std::array<Bits<32>, kStages> kmin_;
  std::array<Bits<32>, kStages> kmax_;
  std::array<Bits<32>, kStages> rise_;  ///< the slope, until it is multiplied by the draw
};

}  // namespace weft::rtl
