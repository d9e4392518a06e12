#pragma once

#include <weft/rtl/xorshift.hpp>

namespace weft::rtl {

/// Decides whether to mark a packet, by RED. sv/ecn_marker.sv describes the ports.
template <unsigned QueueBits>
class EcnMarker : public sc_module {
 public:
  using Size = Bits<QueueBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<32>> seed_i{"seed_i"};
  sc_in<Size> kmin_bytes_i{"kmin_bytes_i"};
  sc_in<Size> kmax_bytes_i{"kmax_bytes_i"};
  sc_in<Bits<17>> pmax_i{"pmax_i"};
  sc_in<Bits<17>> thinning_i{"thinning_i"};
  sc_in<Size> least_frame_bytes_i{"least_frame_bytes_i"};
  sc_in<bool> request_i{"request_i"};
  sc_in<Size> queue_bytes_i{"queue_bytes_i"};
  sc_in<Size> frame_bytes_i{"frame_bytes_i"};
  sc_in<bool> is_victim_i{"is_victim_i"};
  sc_out<bool> valid_o{"valid_o"};
  sc_out<bool> mark_o{"mark_o"};

  SC_HAS_PROCESS(EcnMarker);
  explicit EcnMarker(const sc_module_name& name) : sc_module(name) {
    SC_CTHREAD(mark, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  using Product = Bits<QueueBits + 17>;

  void mark() {
    Bits<32> lfsr = 0;
    valid_o = false;
    mark_o = false;
    wait();
    while (true) {
      bool marks = false;
      if (request_i.read()) {
        lfsr = next_draw(lfsr, seed_i.read());
        marks = should_mark(Bits<16>(lfsr), Bits<16>(lfsr >> 16));
      }
      valid_o = request_i.read();
      mark_o = marks;
      wait();
    }
  }

  bool should_mark(const Bits<16>& thinning_draw, const Bits<16>& curve_draw) {
    const Size queue = queue_bytes_i.read();
    const Size span = kmax_bytes_i.read() - kmin_bytes_i.read();
    const Size excess = queue - kmin_bytes_i.read();
    const Product drawn = Product(curve_draw) * Product(span);
    const Product allowed = Product(pmax_i.read()) * Product(excess);
    const bool is_eligible = !is_victim_i.read() && thinning_draw < thinning_i.read() &&
                             frame_bytes_i.read() >= least_frame_bytes_i.read();
    return is_eligible && queue > kmin_bytes_i.read() &&
           (queue > kmax_bytes_i.read() || drawn < allowed);
  }
};

}  // namespace weft::rtl
