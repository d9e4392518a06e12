#pragma once

#include <weft/rtl/xorshift.hpp>

namespace weft::rtl {

/// Chooses the least loaded port. sv/route_selector.sv describes the ports.
template <unsigned Ports, unsigned LevelBits>
class RouteSelector : public sc_module {
 public:
  using Port = Bits<index_bits(Ports)>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<32>> seed_i{"seed_i"};
  sc_in<bool> request_i{"request_i"};
  sc_in<Bits<Ports>> candidates_i{"candidates_i"};
  sc_in<Bits<Ports * LevelBits>> levels_i{"levels_i"};
  sc_out<bool> valid_o{"valid_o"};
  sc_out<Port> port_o{"port_o"};

  SC_HAS_PROCESS(RouteSelector);
  explicit RouteSelector(const sc_module_name& name) : sc_module(name) {
    SC_CTHREAD(select, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  using Count = Bits<index_bits(Ports + 1)>;
  using Level = Bits<LevelBits>;

  void select() {
    Bits<32> lfsr = 0;
    valid_o = false;
    port_o = 0;
    wait();
    while (true) {
      valid_o = request_i.read() && candidates_i.read() != 0;
      if (request_i.read()) {
        lfsr = next_draw(lfsr, seed_i.read());
        port_o = one_of(least_loaded(), Bits<16>(lfsr >> 16));
      }
      wait();
    }
  }

  Bits<Ports> least_loaded() {
    Bits<Ports> ports = 0;
    Level least = 0;
    for (unsigned port = 0; port < Ports; ++port) {
      const Level level = field<LevelBits>(levels_i.read(), port);
      if (candidates_i.read()[port] && (ports == 0 || level <= least)) {
        if (level < least) ports = 0;
        ports[port] = true;
        least = level;
      }
    }
    return ports;
  }

  Port one_of(const Bits<Ports>& ports, const Bits<16>& draw) {
    Count ties = 0;
    for (unsigned port = 0; port < Ports; ++port) {
      if (ports[port]) ++ties;
    }
    const Bits<index_bits(Ports + 1) + 16> scaled = draw * ties;
    const Count rank = scaled >> 16;
    Count passed = 0;
    Port choice = 0;
    for (unsigned port = 0; port < Ports; ++port) {
      if (ports[port]) {
        if (passed == rank) choice = port;
        ++passed;
      }
    }
    return choice;
  }
};

}  // namespace weft::rtl
