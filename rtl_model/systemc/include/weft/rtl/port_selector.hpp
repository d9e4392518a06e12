#pragma once

#include <array>

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// Chooses the least loaded port, in a pipeline. sv/port_selector.sv describes the ports.
template <unsigned Ports, unsigned LevelBits, unsigned TagBits>
class PortSelector : public sc_module {
 public:
  using Mask = Bits<Ports>;
  using Levels = Bits<Ports * LevelBits>;
  using Port = Bits<index_bits(Ports)>;
  using Tag = Bits<TagBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<bool> request_valid_i{"request_valid_i"};
  sc_out<bool> request_ready_o{"request_ready_o"};
  sc_in<Mask> candidates_i{"candidates_i"};
  sc_in<Levels> levels_i{"levels_i"};
  sc_in<Bits<16>> draw_i{"draw_i"};
  sc_in<Tag> tag_i{"tag_i"};
  sc_out<bool> choice_valid_o{"choice_valid_o"};
  sc_in<bool> choice_ready_i{"choice_ready_i"};
  sc_out<bool> is_found_o{"is_found_o"};
  sc_out<Port> port_o{"port_o"};
  sc_out<Tag> tag_o{"tag_o"};

  SC_HAS_PROCESS(PortSelector);
  explicit PortSelector(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(drive_ready);
    sensitive << choice_valid_o << choice_ready_i;
    SC_CTHREAD(select, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  /// The number of pipeline stages before the output registers.
  static constexpr unsigned kStages = LevelBits > 4 ? 3 : 2;

  void drive_ready() { request_ready_o = !choice_valid_o.read() || choice_ready_i.read(); }

  void select() {
    for (unsigned stage = 0; stage < kStages; ++stage) is_full_[stage] = false;
    choice_valid_o = false;
    is_found_o = false;
    port_o = 0;
    tag_o = 0;
    wait();
    while (true) {
      if (request_ready_o.read()) {
        choice_valid_o = is_full_[kStages - 1];
        if (is_full_[kStages - 1]) {
          is_found_o = ties_[kStages - 1] != 0;
          port_o = drawn_from(ties_[kStages - 1], draws_[kStages - 1]);
          tag_o = tags_[kStages - 1];
        }
        for (unsigned stage = kStages - 1; stage > 0; --stage) {
          is_full_[stage] = is_full_[stage - 1];
          ties_[stage] = ties_[stage - 1];
          draws_[stage] = draws_[stage - 1];
          tags_[stage] = tags_[stage - 1];
        }
        is_full_[0] = request_valid_i.read();
        ties_[0] = least_loaded();
        draws_[0] = draw_i.read();
        tags_[0] = tag_i.read();
      }
      wait();
    }
  }

  Mask least_loaded() {
    Mask ties = 0;
    Bits<LevelBits> least = 0;
    for (unsigned port = 0; port < Ports; ++port) {
      const Bits<LevelBits> level = field<LevelBits>(levels_i.read(), port);
      if (candidates_i.read()[port] && (ties == 0 || level <= least)) {
        if (level != least) ties = 0;
        ties[port] = true;
        least = level;
      }
    }
    return ties;
  }

  Port drawn_from(const Mask& ties, const Bits<16>& draw) {
    Bits<index_bits(Ports + 1)> count = 0;
    for (unsigned port = 0; port < Ports; ++port) {
      if (ties[port]) ++count;
    }
    const unsigned rank = draw.to_uint() * count.to_uint() >> 16U;
    Port drawn = 0;
    count = 0;
    for (unsigned port = 0; port < Ports; ++port) {
      if (ties[port] && count == rank) drawn = port;
      if (ties[port]) ++count;
    }
    return drawn;
  }

  std::array<bool, kStages> is_full_;
  std::array<Mask, kStages> ties_;
  std::array<Bits<16>, kStages> draws_;
  std::array<Tag, kStages> tags_;
};

}  // namespace weft::rtl
