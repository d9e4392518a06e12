#pragma once

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// Credit flow control for one port. sv/credit_manager.sv describes the ports.
template <unsigned Lanes, unsigned CounterBits, unsigned BufferBits>
class CreditManager : public sc_module {
 public:
  using Lane = Bits<index_bits(Lanes)>;
  using Count = Bits<CounterBits>;
  using Room = Bits<BufferBits>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<Room> buffer_blocks_i{"buffer_blocks_i"};
  sc_in<bool> send_i{"send_i"};
  sc_in<Lane> send_lane_i{"send_lane_i"};
  sc_in<Count> send_blocks_i{"send_blocks_i"};
  sc_out<Bits<Lanes * CounterBits>> credits_o{"credits_o"};
  sc_in<bool> receive_i{"receive_i"};
  sc_in<Lane> receive_lane_i{"receive_lane_i"};
  sc_in<Count> receive_blocks_i{"receive_blocks_i"};
  sc_out<bool> overrun_o{"overrun_o"};
  sc_in<bool> release_i{"release_i"};
  sc_in<Lane> release_lane_i{"release_lane_i"};
  sc_in<Count> release_blocks_i{"release_blocks_i"};
  sc_out<Bits<Lanes * BufferBits>> free_blocks_o{"free_blocks_o"};
  sc_in<bool> update_i{"update_i"};
  sc_in<Lane> update_lane_i{"update_lane_i"};
  sc_in<Count> update_limit_i{"update_limit_i"};
  sc_in<Count> update_sent_i{"update_sent_i"};
  sc_in<bool> advertise_i{"advertise_i"};
  sc_in<Lane> advertise_lane_i{"advertise_lane_i"};
  sc_out<Bits<Lanes * CounterBits>> limit_o{"limit_o"};
  sc_out<Bits<Lanes * CounterBits>> blocks_sent_o{"blocks_sent_o"};
  sc_out<Bits<Lanes>> has_news_o{"has_news_o"};

  SC_HAS_PROCESS(CreditManager);
  explicit CreditManager(const sc_module_name& name) : sc_module(name) {
    SC_METHOD(drive_outputs);
    sensitive << buffer_blocks_i << receive_i << receive_lane_i << receive_blocks_i;
    for (unsigned lane = 0; lane < Lanes; ++lane) {
      sensitive << sent_[lane] << peer_limit_[lane] << held_[lane] << received_[lane]
                << advertised_[lane];
    }
    SC_CTHREAD(count, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kMaxOffered = 1U << (CounterBits - 1);

  Room free_blocks(unsigned lane) { return Room(buffer_blocks_i.read() - held_[lane].read()); }

  Count limit(unsigned lane) {
    const Room room = free_blocks(lane);
    return Count(received_[lane].read() + (room < kMaxOffered ? room : Room(kMaxOffered)));
  }

  bool arrives(unsigned lane) { return receive_i.read() && receive_lane_i.read() == lane; }
  bool fits(unsigned lane) { return receive_blocks_i.read() <= free_blocks(lane); }

  void drive_outputs() {
    Bits<Lanes* CounterBits> credits = 0;
    Bits<Lanes* CounterBits> limits = 0;
    Bits<Lanes* CounterBits> sent = 0;
    Bits<Lanes* BufferBits> room = 0;
    Bits<Lanes> has_news = 0;
    bool overrun = false;
    for (unsigned lane = 0; lane < Lanes; ++lane) {
      const Count available = peer_limit_[lane].read() - sent_[lane].read();
      const Count offer = limit(lane);
      const bool is_arriving = arrives(lane);
      const bool has_room = fits(lane);
      credits |= placed<Lanes * CounterBits, CounterBits>(available, lane);
      limits |= placed<Lanes * CounterBits, CounterBits>(offer, lane);
      sent |= placed<Lanes * CounterBits, CounterBits>(sent_[lane].read(), lane);
      room |= placed<Lanes * BufferBits, BufferBits>(free_blocks(lane), lane);
      has_news[lane] = offer != advertised_[lane].read();
      overrun = overrun || (is_arriving && !has_room);
    }
    credits_o = credits;
    limit_o = limits;
    blocks_sent_o = sent;
    free_blocks_o = room;
    has_news_o = has_news;
    overrun_o = overrun;
  }

  void count() {
    for (unsigned lane = 0; lane < Lanes; ++lane) {
      sent_[lane] = 0;
      peer_limit_[lane] = 0;
      held_[lane] = 0;
      received_[lane] = 0;
      advertised_[lane] = 0;
    }
    wait();
    while (true) {
      for (unsigned lane = 0; lane < Lanes; ++lane) count_lane(lane);
      wait();
    }
  }

  void count_lane(unsigned lane) {
    const bool is_arriving = arrives(lane);
    const bool has_room = fits(lane);
    const bool is_released = release_i.read() && release_lane_i.read() == lane;
    const Count taken = is_arriving && has_room ? receive_blocks_i.read() : Count(0);
    const Count freed = is_released ? release_blocks_i.read() : Count(0);
    held_[lane] = Room(held_[lane].read() + taken - freed);
    received_[lane] = Count(received_[lane].read() + taken);
    if (send_i.read() && send_lane_i.read() == lane) {
      sent_[lane] = Count(sent_[lane].read() + send_blocks_i.read());
    }
    if (update_i.read() && update_lane_i.read() == lane) {
      peer_limit_[lane] = update_limit_i.read();
      received_[lane] = update_sent_i.read();
    }
    if (advertise_i.read() && advertise_lane_i.read() == lane) advertised_[lane] = limit(lane);
  }

  sc_vector<sc_signal<Count>> sent_{"sent", Lanes};
  sc_vector<sc_signal<Count>> peer_limit_{"peer_limit", Lanes};
  sc_vector<sc_signal<Room>> held_{"held", Lanes};
  sc_vector<sc_signal<Count>> received_{"received", Lanes};
  sc_vector<sc_signal<Count>> advertised_{"advertised", Lanes};
};

}  // namespace weft::rtl
