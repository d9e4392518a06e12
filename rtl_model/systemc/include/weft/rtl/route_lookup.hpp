#pragma once

#include <array>

#include <weft/rtl/port_selector.hpp>
#include <weft/rtl/xorshift.hpp>

namespace weft::rtl {

/// Finds a packet's port from its IP address. sv/route_lookup.sv describes the ports.
template <unsigned Ports, unsigned Routes, unsigned TagBits>
class RouteLookup : public sc_module {
 public:
  using Mask = Bits<Ports>;
  using Levels = Bits<Ports * 8>;
  using Port = Bits<index_bits(Ports)>;
  using Route = Bits<index_bits(Routes)>;
  using RouteCount = Bits<index_bits(Routes) + 1>;
  using Tag = Bits<TagBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Bits<32>> seed_i{"seed_i"};
  sc_in<Bits<2>> policy_i{"policy_i"};
  sc_in<Bits<32>> first_address_i{"first_address_i"};
  sc_in<RouteCount> route_count_i{"route_count_i"};
  sc_in<bool> route_write_i{"route_write_i"};
  sc_in<Route> route_index_i{"route_index_i"};
  sc_in<Mask> route_ports_i{"route_ports_i"};
  sc_in<Levels> levels_i{"levels_i"};
  sc_in<bool> packet_valid_i{"packet_valid_i"};
  sc_out<bool> packet_ready_o{"packet_ready_o"};
  sc_in<Bits<32>> destination_i{"destination_i"};
  sc_in<Bits<16>> hash_i{"hash_i"};
  sc_in<Tag> tag_i{"tag_i"};
  sc_out<bool> route_valid_o{"route_valid_o"};
  sc_in<bool> route_ready_i{"route_ready_i"};
  sc_out<bool> is_found_o{"is_found_o"};
  sc_out<Port> port_o{"port_o"};
  sc_out<Tag> tag_o{"tag_o"};

  SC_HAS_PROCESS(RouteLookup);
  explicit RouteLookup(const sc_module_name& name) : sc_module(name) {
    selector_.clk_i(clk_i);
    selector_.rst_ni(rst_ni);
    selector_.request_valid_i(is_read_);
    selector_.request_ready_o(can_select_);
    selector_.candidates_i(candidates_);
    selector_.levels_i(levels_);
    selector_.draw_i(draw_);
    selector_.tag_i(tag_);
    selector_.choice_valid_o(route_valid_o);
    selector_.choice_ready_i(route_ready_i);
    selector_.is_found_o(is_found_o);
    selector_.port_o(port_o);
    selector_.tag_o(tag_o);
    SC_METHOD(drive);
    sensitive << is_read_ << can_select_ << policy_i << levels_i;
    SC_CTHREAD(look_up, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kEcmp = 0;
  static constexpr unsigned kAdaptive = 2;

  void drive() {
    packet_ready_o = !is_read_.read() || can_select_.read();
    levels_ = policy_i.read() == kAdaptive ? levels_i.read() : Levels(0);
  }

  void look_up() {
    Bits<32> lfsr = 0;
    is_read_ = false;
    candidates_ = 0;
    draw_ = 0;
    tag_ = 0;
    wait();
    while (true) {
      if (route_write_i.read()) routes_[route_index_i.read()] = route_ports_i.read();
      if (packet_ready_o.read()) is_read_ = packet_valid_i.read();
      if (packet_ready_o.read() && packet_valid_i.read()) {
        const Bits<32> index = destination_i.read() - first_address_i.read();
        const Bits<16> salted = hash_i.read() ^ Bits<16>(seed_i.read() >> 16);
        const Bits<16> multiplier = seed_i.read() | 1U;
        lfsr = next_draw(lfsr, seed_i.read());
        candidates_ = index < route_count_i.read() ? routes_[Route(index)] : Mask(0);
        draw_ = policy_i.read() == kEcmp ? Bits<16>(salted * multiplier) : Bits<16>(lfsr >> 16);
        tag_ = tag_i.read();
      }
      wait();
    }
  }

  PortSelector<Ports, 8, TagBits> selector_{"selector"};
  sc_signal<bool> is_read_{"is_read"};
  sc_signal<bool> can_select_{"can_select"};
  sc_signal<Mask> candidates_{"candidates"};
  sc_signal<Levels> levels_{"levels"};
  sc_signal<Bits<16>> draw_{"draw"};
  sc_signal<Tag> tag_{"tag"};
  std::array<Mask, Routes> routes_;
};

}  // namespace weft::rtl
