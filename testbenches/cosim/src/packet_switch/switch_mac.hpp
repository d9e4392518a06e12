#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include <weft/link/credit_manager.hpp>
#include <weft/link/event_wheel.hpp>
#include <weft/link/node_module.hpp>
#include <weft/link/serializer.hpp>

#include "rtl_harness.hpp"
#include "switch_scoreboard.hpp"

namespace weft {

/// The pins of the RTL InfiniBand switch that face its links. rtl_model/sv/packet_switch.sv
/// describes them.
struct SwitchPins {
  explicit SwitchPins(RtlHarness& rtl);

  struct Credit {
    Pin valid, lane, sent, limit;
  };

  Pin rx_valid, rx_first, rx_data, rx_dropped;
  Pin tx_ready, tx_valid, tx_first, tx_data, tx_credit_ready;
  Credit rx_credit, tx_credit;
  int lane_bits;
};

/// The transactor for one port of the RTL InfiniBand switch. It plays the port's MAC.
///
/// On the way in, a beat reaches the pins at the first edge after its last byte has left the cable.
/// On the way out, the MAC asks for each beat in the cycle in which the wire needs it. It announces
/// a packet to the link when it sees the first beat, and checks each byte against the byte that
/// went in.
class SwitchMac final : public LinkEndpoint {
 public:
  /// The arguments must outlive the MAC. `on_arrival` is called when a frame has been announced.
  SwitchMac(const DeviceContext& device, const PortConfig& port, PortId id, RtlHarness& rtl,
            const SwitchPins& pins, PacketSwitchScoreboard& scoreboard,
            std::function<void()> on_arrival);

  /// Trains one lane: gives the RTL the peer's first credits, and checks the first credits that the
  /// RTL offers.
  void train(Lane lane);

  /// Sets the inputs for the edge at `now`.
  void drive(Picoseconds now, Picoseconds period_ps);
  /// Reads the outputs after that edge.
  void sample(Picoseconds now, Picoseconds period_ps);

  /// The time at which this port next needs a clock edge: 0 if it needs every edge, or kNever.
  Picoseconds next_need_ps() const;

  /// The packets that this port has received, minus those that it has sent.
  std::int64_t packets_gained() const {
    return counters_.packets_received - counters_.packets_sent;
  }
  const PortCounters& counters() const { return counters_; }
  /// The credits that the RTL has been given for a lane, minus those that it has used.
  std::int64_t credits(Lane lane) const { return credits_[lane].available(); }
  LinkSockets& sockets() { return sockets_; }

  tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                     sc_core::sc_time& delay) override;

 private:
  struct Arrival {
    Picoseconds head_ps;
    Picoseconds tail_ps;
    Packet packet;
    std::optional<CreditUpdate> credit;
  };

  Picoseconds next_arrival_ps() const;
  Picoseconds wire_time(Bytes bytes) const { return time_to_send(bytes, port_.cable.rate); }
  bool is_high(const Pin& pin) const { return pin.field(id_, 1) != 0; }
  void set(const Pin& pin, bool is_high) const { pin.set_field(id_, 1, is_high ? 1 : 0); }

  void receive_credit(const CreditUpdate& update);
  void receive_beat();
  void send_credit(Picoseconds now);
  void start_packet(const std::uint8_t* beat, Picoseconds now);
  void check_beat(const std::uint8_t* beat);
  Picoseconds announce(LinkPhase phase, Transfer transfer, Bytes bytes, Picoseconds now);

  Scheduler& scheduler_;
  const LinkConfig& link_;
  PortConfig port_;
  PortCounters counters_;
  LinkSockets sockets_;
  std::vector<CreditSender> credits_;  ///< by lane
  PortId id_;
  RtlHarness& rtl_;
  const SwitchPins& pins_;
  PacketSwitchScoreboard& scoreboard_;
  std::function<void()> on_arrival_;

  std::deque<Arrival> arrivals_;
  std::map<Lane, CreditUpdate> updates_;  ///< each lane's latest update, until the pins take it
  std::shared_ptr<const SwitchFrame> incoming_;
  Bytes bytes_in_ = 0;

  Serializer wire_;
  std::shared_ptr<const SwitchFrame> outgoing_;
  Picoseconds outgoing_start_ps_ = 0;
  Bytes bytes_out_ = 0;
};

}  // namespace weft
