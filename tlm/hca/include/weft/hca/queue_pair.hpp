#pragma once

#include <memory>

#include <weft/base/fifo.hpp>
#include <weft/hca/dma_engine.hpp>
#include <weft/hca/reorder_meter.hpp>
#include <weft/hca/send_meter.hpp>
#include <weft/sim/timer.hpp>
#include <weft/transport/endpoint.hpp>

namespace weft {

class Hca;

/// An adapter's state for one queue pair: its position in the queue for the port, and the endpoint
/// that runs its transport protocol.
class QueuePair final : public EndpointOwner {
 public:
  QueuePair(Hca& hca, const Connection& connection, const QueuePairOptions& chosen)
      : hca_(hca), paced_until_ps_(chosen.pace > 0 ? Picoseconds{0} : kUnpaced), options(chosen) {
    connection_ = connection;
  }

  QueuePairNumber number() const { return connection_.number; }
  void set_peer(HostId host, QueuePairNumber number) {
    connection_.peer_host = host;
    connection_.peer_number = number;
  }
  void set_added_bytes(std::uint8_t bytes) { connection_.added_bytes = bytes; }
  Bytes next_frame_bytes() const { return endpoint->next_frame_bytes() + connection_.added_bytes; }

  ContextId context() const {
    return options.lasting_context ? *options.lasting_context | ContextId{1} << 63 : number();
  }

  /// Removes the queue pair from the ready queue, and asks the endpoint to make its next packet.
  TxDescriptor take_turn(PortId port, Picoseconds now);

  SendTally tally_of(RequestId request) const;

  void request_turn(Picoseconds earliest_ps, Picoseconds now) override;
  void withdraw(Turn idle = Turn::kIdle) override;
  void send_control(Packet packet, Picoseconds delay_ps = 0) override;
  void drop_control(const Packet& packet) override;
  void set_timer(Picoseconds time, unsigned timer) override;
  std::optional<Picoseconds> overdue_tail_ps(Picoseconds now) const override;
  void report_sent(RequestId id) override;
  void complete(const Completion& completion, Picoseconds now, bool is_wanted = true) override;
  void execute(const Atomic& atomic, std::uint64_t address, const AtomicDone& done) override;
  void close() override;
  void rest_port(PortId port, Picoseconds until_ps) override;

 private:
  friend class QueuePairScheduler;

  static constexpr Picoseconds kUnpaced = -1;

  [[gnu::noinline]] void charge_pace(Picoseconds now);
  void move_to(Turn turn);
  [[gnu::noinline]] void meter_wait(bool begins);
  BitsPerSecond line_rate() const;

  Hca& hca_;
  Picoseconds paced_until_ps_;
  SendMeter meter_;

 public:
  std::unique_ptr<Endpoint> endpoint;
  QueuePair* ahead = nullptr;  ///< the links of the scheduler's ready queue
  QueuePair* behind = nullptr;
  QueuePairOptions options;
  ReorderMeter request_order;
  ReorderMeter response_order;
  Timer turn_timer;

  // These members change only in an adapter with several ports.
  PortMask ports = port_bit(0);            ///< the ports by which its data may leave
  PortMask usable_ports = port_bit(0);     ///< the ports from which routes lead to its peer
  PortId arrival_port = kMaxAdapterPorts;  ///< the port of the last packet from its peer
  /// Until when the queue pair avoids each port. Empty if it has never avoided one.
  std::vector<Picoseconds> rests_until_ps{};

  /// The destinations of the datagrams that it has not yet sent. It is used only in a fabric with
  /// routers.
  std::unique_ptr<Fifo<HostId>> datagram_destinations{};
};

}  // namespace weft
