#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// iSLIP that counts a packet's size a cycle after its grant. sv/pipelined_islip.sv describes the
/// ports.
template <unsigned Ports, unsigned Lanes, unsigned Iterations, unsigned SizeBits>
class PipelinedIslip : public sc_module {
  static constexpr unsigned kLaneBits = index_bits(Lanes);
  static constexpr unsigned kPairs = Ports * Ports;
  static constexpr unsigned kTurns = Ports * Lanes;

 public:
  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<SizeBits>> turn_cells_i{"turn_cells_i"};
  sc_in<Bits<kPairs>> request_i{"request_i"};
  sc_in<Bits<Ports * kLaneBits>> lane_i{"lane_i"};
  sc_out<Bits<kPairs>> grant_o{"grant_o"};
  sc_in<Bits<Ports * SizeBits>> cells_i{"cells_i"};

  SC_HAS_PROCESS(PipelinedIslip);
  explicit PipelinedIslip(const sc_module_name& name) : sc_module(name) {
    SC_CTHREAD(count_turns, clk_i.pos());
    reset_signal_is(rst_ni, false);
    SC_METHOD(match);
    sensitive << request_i << lane_i;
    for (unsigned input = 0; input < Ports; ++input) sensitive << next_output_[input];
    for (unsigned turn = 0; turn < kTurns; ++turn) sensitive << next_input_[turn];
  }

 private:
  /// A port number. The value Ports means no port.
  using Port = Bits<index_bits(Ports + 1)>;
  using Turn = Bits<index_bits(kTurns)>;
  using Sum = Bits<SizeBits + 2>;

  /// Returns the first of the ports at or after the pointer, wrapping around.
  static Port first(const Bits<Ports>& ports, const Port& pointer) {
    Port lowest = Ports;
    Port onward = Ports;
    for (unsigned step = 0; step < Ports; ++step) {
      const unsigned port = Ports - 1 - step;
      if (ports[port].to_bool()) lowest = port;
      if (ports[port].to_bool() && port >= pointer) onward = port;
    }
    return onward == Ports ? lowest : onward;
  }

  Turn turn_at(unsigned output) {
    return Turn(output * Lanes + field<kLaneBits>(lane_i.read(), output).to_uint());
  }

  void match() {
    Bits<kPairs> grants = 0;
    Bits<Ports> free_inputs = ~Bits<Ports>(0);
    Bits<Ports> free_outputs = ~Bits<Ports>(0);
    for (unsigned iteration = 0; iteration < Iterations; ++iteration) {
      std::array<Port, Ports> offered_to;
      for (unsigned output = 0; output < Ports; ++output) {
        const Bits<Ports> asking = field<Ports>(request_i.read(), output) & free_inputs;
        const Turn turn = turn_at(output);
        offered_to[output] = first(asking, next_input_[turn.to_uint()].read());
      }
      for (unsigned input = 0; input < Ports; ++input) {
        Bits<Ports> offering = 0;
        for (unsigned output = 0; output < Ports; ++output) {
          offering[output] = free_outputs[output].to_bool() && offered_to[output] == input;
        }
        const Port accepted = first(offering, next_output_[input].read());
        for (unsigned output = 0; output < Ports; ++output) {
          if (accepted == output) {
            grants[output * Ports + input] = true;
            free_inputs[input] = false;
            free_outputs[output] = false;
          }
        }
      }
      if (iteration == 0) first_grants_ = grants;
    }
    grant_o = grants;
  }

  void count_turns() {
    for (unsigned port = 0; port < Ports; ++port) {
      winners_[port] = Ports;
      turns_[port] = 0;
      continued_[port] = false;
      next_output_[port] = 0;
    }
    for (unsigned turn = 0; turn < kTurns; ++turn) {
      turn_cells_[turn] = 0;
      next_input_[turn] = 0;
    }
    wait();
    while (true) {
      for (unsigned output = 0; output < Ports; ++output) {
        bool has_ended = false;
        if (winners_[output] != Ports) has_ended = count_packet(output);
        note_grant(output, has_ended);
      }
      wait();
    }
  }

  /// Adds the granted packet to its input's turn. Returns true if the turn then ends.
  bool count_packet(unsigned output) {
    const unsigned turn = turns_[output].to_uint();
    const Sum cells = field<SizeBits>(cells_i.read(), output);
    Sum so_far = cells;
    if (continued_[output]) so_far += turn_cells_[turn];
    const bool ends = Sum(so_far + cells) > turn_cells_i.read();
    turn_cells_[turn] = ends ? Sum(0) : so_far;
    if (ends) next_input_[turn] = Port(winners_[output] + 1);
    return ends;
  }

  void note_grant(unsigned output, bool has_ended) {
    const Bits<Ports> granted = field<Ports>(first_grants_.read(), output);
    const Port winner = first(granted, 0);
    const Turn turn = turn_at(output);
    const bool is_late = has_ended && winner == winners_[output] && turn == turns_[output];
    if (winner != Ports) next_output_[winner.to_uint()] = output + 1;
    if (winner != Ports && !is_late) next_input_[turn.to_uint()] = winner;
    continued_[output] = next_input_[turn.to_uint()].read() == winner;
    winners_[output] = is_late ? Port(Ports) : winner;
    turns_[output] = turn;
  }

  // Per output: the grant at the last edge, if it counts towards a turn.
  std::array<Port, Ports> winners_;
  std::array<Turn, Ports> turns_;
  std::array<bool, Ports> continued_{};
  std::array<Bits<SizeBits>, kTurns> turn_cells_;  ///< cells sent in each pointer's current turn

  sc_signal<Bits<kPairs>> first_grants_{"first_grants"};
  // The accept pointers, per input, and the grant pointers, per output and lane.
  sc_vector<sc_signal<Port>> next_output_{"next_output", Ports};
  sc_vector<sc_signal<Port>> next_input_{"next_input", kTurns};
};

}  // namespace weft::rtl
