#pragma once

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// The iSLIP arbiter. sv/islip.sv describes the ports.
template <unsigned Ports, unsigned Lanes, unsigned Iterations, unsigned SizeBits>
class Islip : public sc_module {
  static constexpr unsigned kLaneBits = index_bits(Lanes);

 public:
  using Matrix = Bits<Ports * Ports>;
  using Size = Bits<SizeBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<index_bits(Iterations + 1)>> iterations_i{"iterations_i"};
  sc_in<Size> turn_bytes_i{"turn_bytes_i"};
  sc_in<Matrix> request_i{"request_i"};
  sc_in<Bits<Ports * kLaneBits>> lane_i{"lane_i"};
  sc_out<Matrix> grant_o{"grant_o"};
  sc_in<bool> commit_i{"commit_i"};
  sc_in<Bits<Ports * SizeBits>> bytes_i{"bytes_i"};

  SC_HAS_PROCESS(Islip);
  explicit Islip(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(match);
    sensitive << iterations_i << request_i << lane_i;
    for (unsigned port = 0; port < Ports; ++port) sensitive << accept_pointers_[port];
    for (unsigned turn = 0; turn < Ports * Lanes; ++turn) sensitive << grant_pointers_[turn];
    SC_CTHREAD(move_pointers, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  using Port = Bits<index_bits(Ports)>;
  using PortSet = Bits<Ports>;

  /// Returns a one-hot set of the first candidate at or after the pointer, wrapping around.
  static PortSet nearest(const PortSet& candidates, const Port& pointer) {
    PortSet chosen = 0;
    for (unsigned port = 0; port < Ports; ++port) {
      if (chosen == 0 && port >= pointer) chosen[port] = candidates[port].to_bool();
    }
    for (unsigned port = 0; port < Ports; ++port) {
      if (chosen == 0) chosen[port] = candidates[port].to_bool();
    }
    return chosen;
  }

  static Port after(unsigned port) { return port + 1 == Ports ? Port(0) : Port(port + 1); }

  unsigned turn_of(unsigned output) {
    return output * Lanes + field<kLaneBits>(lane_i.read(), output).to_uint();
  }

  void match() {
    Matrix grants = 0;
    Matrix first_grants = 0;
    for (unsigned iteration = 0; iteration < Iterations; ++iteration) {
      if (iteration < iterations_i.read()) grants |= accept(offer(grants));
      if (iteration == 0) first_grants = grants;
    }
    grant_o = grants;
    first_grants_ = first_grants;
  }

  Matrix offer(const Matrix& matched) {
    PortSet matched_inputs = 0;
    for (unsigned output = 0; output < Ports; ++output) {
      matched_inputs |= field<Ports>(matched, output);
    }
    Matrix offers = 0;
    for (unsigned output = 0; output < Ports; ++output) {
      const PortSet waiting = field<Ports>(request_i.read(), output) & PortSet(~matched_inputs);
      const PortSet chosen = nearest(waiting, grant_pointers_[turn_of(output)].read());
      const PortSet partner = field<Ports>(matched, output);
      if (partner == 0) offers |= placed<Ports * Ports, Ports>(chosen, output);
    }
    return offers;
  }

  Matrix accept(const Matrix& offers) {
    Matrix accepted = 0;
    for (unsigned input = 0; input < Ports; ++input) {
      PortSet offering = 0;
      for (unsigned output = 0; output < Ports; ++output) {
        offering[output] = offers[output * Ports + input].to_bool();
      }
      const PortSet chosen = nearest(offering, accept_pointers_[input].read());
      for (unsigned output = 0; output < Ports; ++output) {
        accepted[output * Ports + input] = chosen[output].to_bool();
      }
    }
    return accepted;
  }

  void move_pointers() {
    for (unsigned port = 0; port < Ports; ++port) accept_pointers_[port] = 0;
    for (unsigned turn = 0; turn < Ports * Lanes; ++turn) {
      grant_pointers_[turn] = 0;
      turn_bytes_[turn] = 0;
    }
    wait();
    while (true) {
      const Matrix grants = commit_i.read() ? first_grants_.read() : Matrix(0);
      for (unsigned output = 0; output < Ports; ++output) {
        for (unsigned input = 0; input < Ports; ++input) {
          if (grants[output * Ports + input].to_bool()) move_past(input, output);
        }
      }
      wait();
    }
  }

  void move_past(unsigned input, unsigned output) {
    using Sum = Bits<SizeBits + 2>;
    const unsigned turn = turn_of(output);
    const Sum bytes = field<SizeBits>(bytes_i.read(), output);
    Sum so_far = bytes;
    if (grant_pointers_[turn].read() == input) so_far += turn_bytes_[turn].read();
    const Port next_input = after(input);
    const bool stays = Sum(so_far + bytes) <= turn_bytes_i.read();
    accept_pointers_[input] = after(output);
    grant_pointers_[turn] = stays ? Port(input) : next_input;
    turn_bytes_[turn] = stays ? Size(so_far) : Size(0);
  }

  sc_signal<Matrix> first_grants_{"first_grants"};
  sc_vector<sc_signal<Port>> accept_pointers_{"accept_pointers", Ports};
  // Indexed by output and then by lane.
  sc_vector<sc_signal<Port>> grant_pointers_{"grant_pointers", Ports* Lanes};
  sc_vector<sc_signal<Size>> turn_bytes_{"turn_bytes", Ports* Lanes};
};

}  // namespace weft::rtl
