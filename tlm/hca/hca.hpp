#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include <weft/base/pool.hpp>
#include <weft/hca/hca_config.hpp>
#include <weft/hca/send_queue.hpp>
#include <weft/link/device.hpp>

namespace weft {

/// The host above an adapter. It may post and close from within `on_sent` and `on_completion`.
class HcaListener {
 public:
  virtual ~HcaListener() = default;

  /// A message's last packet has started out, for the first time.
  virtual void on_sent(RequestId id, Picoseconds now) = 0;

  /// A message was acknowledged, or a datagram has left; or the queue pair ran out of retries.
  virtual void on_completion(RequestId id, bool succeeded, Picoseconds now) = 0;

  /// A data packet has been accepted here.
  virtual void on_delivery(const Packet& packet, Picoseconds now) = 0;
};

struct HcaCounters {
  std::int64_t packets_arrived = 0;  ///< whole, whether or not the transport then took them
  std::int64_t retransmits = 0;
  std::int64_t timeouts = 0;
  std::int64_t congestion_notices = 0;
  Stopwatch throttled;  ///< the port is idle only because congestion control holds packets back
};

/// A host channel adapter with one port. Within a lane, acknowledgements go first, and then the
/// queue pairs that are ready take turns, a packet each.
class Hca final : public Device {
 public:
  /// The configuration and the listener must outlive the adapter.
  Hca(const sc_core::sc_module_name& name, const DeviceContext& context, const HcaConfig& config,
      const PortConfig& port, HostId host, HcaListener& listener);

  /// Opens a reliable connection. As with a connection manager, this takes no packets.
  QueuePairNumber connect(Hca& peer, Priority priority);
  QueuePairNumber open_datagram(Priority priority);

  /// The queue pair must have nothing outstanding.
  void close(QueuePairNumber number);

  /// A queue pair that has run out of retries is closed.
  bool is_open(QueuePairNumber number) const { return queue_pairs_.count(number) != 0; }

  void post(QueuePairNumber number, const Message& message, RequestId id);

  /// The addressing that a queue pair gives its packets.
  Packet header_of(QueuePairNumber number) const { return queue_pairs_.at(number).header; }

  std::int64_t packets_held() const override { return arriving_; }
  const HcaCounters& counters() const { return counters_; }

 private:
  enum HcaEvent : std::uint8_t {
    kDatagramLeft = kFirstDeviceEvent,
    kDoorbell,
    kNoticeDue,
    kReactionDue,
    kPacingEnds,
    kAckTimeout,
  };

  enum class Turn : std::uint8_t { kIdle, kReady, kPaced };

  struct QueuePair {
    SendQueue sends;
    Packet header{};
    Hca* peer = nullptr;  ///< null for datagrams
    std::unique_ptr<CongestionControl> control{};
    Turn turn = Turn::kIdle;
    Picoseconds paced_until_ps = 0;
    Alarm timeout_alarm{};
  };

  struct Inbound {
    Responder responder;
    Picoseconds next_notice_ps = 0;
  };

  struct StoredPacket {
    Packet packet;
    Slot next = kNoSlot;
    bool is_corrupt = false;
  };

  struct LaneState {
    SlotQueue responses;
    std::deque<QueuePair*> ready;
  };

  struct Report {
    enum Kind : std::uint8_t { kSent, kCompleted, kFailed };
    RequestId id;
    Kind kind;
  };

  static std::uint64_t inbound_key(HostId source, QueuePairNumber number) {
    return std::uint64_t{source} << 32 | number;
  }

  Slot on_packet(PortId port, const Packet& packet, Picoseconds head_ps,
                 Picoseconds tail_ps) override;
  void on_abort(PortId port, Slot slot, Picoseconds tail_ps) override;
  void prefetch_early(const Event& event) const override;
  void prefetch_late(const Event& event) const override;
  void on_events(Picoseconds now, const std::vector<Event>& events) override;

  QueuePair& open(Priority priority);
  QueuePair* find(QueuePairNumber number);
  void handle(const Event& event);
  void handle(const Event& event, QueuePair& pair);
  void receive(Slot slot, Picoseconds now);
  void receive_request(const Packet& packet, Picoseconds now);
  void receive_response(const Packet& packet, Picoseconds now);
  Slot make_response(const Packet& request, Opcode opcode, std::uint32_t sequence);
  void queue_response(Slot slot);
  void check_timeout(QueuePair& pair, Picoseconds now);
  void update_turn(QueuePair& pair, Picoseconds now);
  void leave_turn(QueuePair& pair);
  void transmit(Picoseconds now);
  void send_data(Lane lane, Picoseconds now);
  void deliver_reports(Picoseconds now);
  Lane lane_of(const Packet& packet) const { return link().qos.lane_of[packet.priority]; }
  LaneState& lane_state(Lane lane);
  void update_backlog(Lane lane);

  const HcaConfig& config_;
  HcaListener& listener_;
  HostId host_;
  LaneMask backlog_ = 0;

  std::int64_t arriving_ = 0;
  std::int64_t paced_pairs_ = 0;
  Pool<StoredPacket> pool_;
  std::vector<std::unique_ptr<LaneState>> lanes_;  ///< each made when first used
  std::unordered_map<QueuePairNumber, QueuePair> queue_pairs_;
  std::unordered_map<std::uint64_t, Inbound> inbound_;
  std::vector<Report> reports_;
  std::vector<RequestId> completed_;
  RequestId leaving_datagram_ = 0;
  QueuePairNumber next_number_ = 0;
  Random random_;
  HcaCounters counters_;
};

}  // namespace weft
