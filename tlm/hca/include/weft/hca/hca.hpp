#pragma once

#include <array>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include <weft/base/waiting_line.hpp>
#include <weft/hca/post_path.hpp>
#include <weft/hca/queue_pair.hpp>
#include <weft/hca/receive_buffer.hpp>
#include <weft/link/device.hpp>

namespace weft {

/// Measures what an adapter receives.
class DeliveryObserver {
 public:
  virtual ~DeliveryObserver() = default;

  /// A data packet, whose last bit came in at `arrived_ps`, has been accepted and written out.
  virtual void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) = 0;
};

/// Moves payload to and from a memory whose timing is its own. `done` is called from an event.
class DmaPort {
 public:
  virtual ~DmaPort() = default;
  virtual void fetch(const Segments& from, std::uint8_t* data, Picoseconds earliest_ps,
                     std::function<void()> done) = 0;
  virtual void store(const Segments& to, std::uint8_t* data, Picoseconds earliest_ps,
                     std::function<void()> done) = 0;

  /// Asked from within `done`: true if the memory refused some of that transfer.
  virtual bool was_refused() const { return false; }
};

struct HcaCounters {
  Stopwatch throttled;  ///< the port is idle only because congestion control holds packets back
  std::int64_t packets_arrived = 0;    ///< whole, whether or not the transport then took them
  std::int64_t packets_discarded = 0;  ///< data that the transport did not take
  std::int64_t packets_overtaken = 0;
  std::int64_t deepest_reorder = 0;
  std::int64_t retransmits = 0;
  std::int64_t timeouts = 0;
  std::int64_t not_ready_naks = 0;
  std::int64_t congestion_notices = 0;
  std::int64_t most_operands_ahead = 0;  ///< packets of one tree, cut and not yet answered

  Stopwatch send_buffer_full;  ///< the port is idle while a full send buffer is still being fetched
  Stopwatch at_read_limit;     ///< a read waits for an earlier one to end
  Stopwatch awaiting_results;  ///< the port is idle while a tree has no room for more operands
};

/// A host channel adapter. It uses its first port; any others are connected and idle.
///
///     post -> doorbell -> descriptor fetch -> queue pairs' turns -> DMA read -> port
///     port -> receive buffer -> transport -> DMA write -> acknowledgement, completion
///
/// Within a lane, acknowledgements go first, and then the queue pairs that are ready take turns, a
/// packet each. Where the host side takes no time there is no DMA engine, and a packet is cut at
/// the moment that the port can send it. hca_send.cpp and hca_receive.cpp hold the two directions.
class Hca final : public Device {
 public:
  /// The configuration and the observer must outlive the adapter.
  Hca(const sc_core::sc_module_name& name, const DeviceContext& context, const HcaConfig& config,
      const std::vector<PortConfig>& ports, HostId host, DeliveryObserver& observer);

  QueuePairNumber open(const QueuePairOptions& options);

  /// Joins two queue pairs. As with a connection manager, this takes no packets.
  void connect(QueuePairNumber number, Hca& peer, QueuePairNumber peer_number);

  /// Its outstanding requests are forgotten. One that fails is closed, after they are flushed.
  void close(QueuePairNumber number);
  bool is_open(QueuePairNumber number) const { return queue_pairs_.count(number) != 0; }

  /// The host's software starts to post a request now.
  void post(QueuePairNumber number, WorkRequest work);

  /// A CPU model has written these requests, and its doorbell leaves it now.
  void ring(QueuePairNumber number, std::vector<WorkRequest> requests);

  void post_receive(QueuePairNumber number, ReceiveRequest request);

  /// These two must come before any traffic; spells in order of start.
  void attach(DmaPort& port);
  void add_slowdown(const SlowdownInterval& slowdown);

  /// The addressing that a queue pair gives its packets.
  Packet header_of(QueuePairNumber number) const;

  HostId host() const { return host_; }
  std::int64_t packets_held() const override { return packets_left(packets_gone_); }
  bool has_reports() const { return !reports_.empty(); }
  const HcaCounters& counters() const { return counters_; }
  Bytes peak_receive_bytes() const { return host_side_ ? host_side_->buffer.peak_bytes() : 0; }

  /// Null if the host side takes no time.
  const DmaEngine* dma() const { return host_side_ ? &host_side_->engine : nullptr; }
  DmaEngine* dma() { return host_side_ ? &host_side_->engine : nullptr; }

 private:
  enum HcaEvent : std::uint8_t {
    kTxDone = kFirstDeviceEvent,
    kHostSideDue,
    kNoticeDue,
    kReactionDue,
    kTurnDue,
    kTimerDue,
    kReposted,
  };

  /// A packet in the send buffer.
  struct Staged {
    Packet packet;
    QueuePairNumber queue_pair = 0;
    std::int64_t serial = TxDescriptor::kNoRequest;
    Picoseconds ready_ps = 0;
    bool is_refused = false;  ///< by the memory, so it must not be sent
  };

  struct alignas(kCacheLineBytes) LaneState {
    SlotQueue responses;
    WaitingLine<QueuePair> ready;
    Fifo<Staged> staged;
    Bytes staged_bytes = 0;
    std::int64_t unstaged = 0;  ///< how many have ever left `staged`
  };

  /// A packet in the receive buffer, and what is to follow once its data is written.
  struct DmaWrite {
    Packet packet;
    Picoseconds arrived_ps = 0;
    Picoseconds due_ps = 0;
    ReceiveQueue::Reception reception{};
    std::int64_t read_serial = TxDescriptor::kNoRequest;
    bool is_refused = false;  ///< by the memory
  };

  struct Report {
    QueuePairListener* listener = nullptr;
    Completion completion{};
    Picoseconds due_ps = 0;
  };

  /// All that an adapter has only if its host side takes time.
  struct HostSide {
    HostSide(Hca& hca, const PortConfig& link_port);

    DmaEngine engine;
    PostPath posts;
    ReceiveBuffer buffer;
    Bytes send_buffer_bytes;
    DmaPort* port = nullptr;
    Fifo<DmaWrite> writes;
    std::int64_t landed = 0;
    LaneMask staging = 0;  ///< lanes with something in the send buffer
    Alarm alarm;
  };

  void on_abort(PortId port, Slot slot, Picoseconds tail_ps) override;
  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void prefetch_for(const Event& event, Prefetch step) const override;

  // hca.cpp: queue pairs and events
  HostSide& host_side();
  QueuePair* find(QueuePairNumber number) {
    QueuePair* pair = recent(number);
    return pair != nullptr && pair->number == number ? pair : look_up(number);
  }
  QueuePair* recent(QueuePairNumber number) const { return recent_[number % recent_.size()]; }
  [[gnu::noinline]] QueuePair* look_up(QueuePairNumber number);
  bool moves_bytes(const Packet& packet) const {
    return packet.has_cargo() && !cargo()[packet.attachment].bytes.empty();
  }
  void handle(const Event& event);
  [[gnu::noinline]] void handle(const Event& event, QueuePair& pair);
  void append(Posting posting, Picoseconds now);
  void on_timer(QueuePair& pair, Picoseconds now);
  /// Returns false if the queue pair has failed, and so is gone.
  bool complete_finished(QueuePair& pair, Picoseconds now);
  [[gnu::noinline]] void fail(QueuePair& pair, Completion::Status status, Picoseconds now);
  [[gnu::noinline]] void report(QueuePairListener* listener, Completion completion,
                                Picoseconds now);
  void deliver_reports(Picoseconds now);
  void wake_host_side(Picoseconds time);
  [[gnu::noinline]] Picoseconds next_host_side_due(Picoseconds now) const;

  // hca_send.cpp
  [[gnu::noinline]] void update_turn(QueuePair& pair, Picoseconds now);
  void leave_turn(QueuePair& pair);
  void note_limits(QueuePair& pair, bool is_at_read_limit, bool awaits_results, Picoseconds now);
  Slot store(const Packet& packet);
  void queue_response(Slot slot);
  void transmit(Picoseconds now);
  [[gnu::noinline]] void draw_gap();
  [[gnu::noinline]] LaneMask fill_send_buffer(Picoseconds now);
  [[gnu::noinline]] Staged packetize(LaneState& state, Picoseconds now);
  Picoseconds fetch_payload(const TxDescriptor& descriptor, const QueuePair& pair, LaneState& state,
                            Picoseconds earliest_ps);
  Staged unstage(Lane lane);
  void send_next(Lane lane, Picoseconds now);
  [[gnu::noinline]] void withhold(const Staged& staged, Picoseconds now);
  [[gnu::noinline]] void note_response_sent(QueuePairNumber number);
  [[gnu::noinline]] void note_sent(const Staged& staged);

  Lane lane_of(Priority priority) const { return link().qos.lane_of[priority]; }

  // hca_receive.cpp
  void receive(Slot slot, Picoseconds now);
  bool buffer(const Packet& packet);
  void retire(const Packet& packet);
  void receive_data(const Packet& packet, Picoseconds now);
  void receive_response(const Packet& packet, QueuePair& pair, Picoseconds now);
  void measure_order(const Packet& packet, QueuePair& pair,
                     const ReceiveQueue::Reception& reception);
  [[gnu::noinline]] void notify_congestion(QueuePair& pair, Picoseconds now);
  [[gnu::noinline]] void start_write(DmaWrite write, const QueuePair* pair, Picoseconds now);
  [[gnu::noinline]] void land_due(Picoseconds now);
  void land(const DmaWrite& write, QueuePair* pair, Picoseconds now);
  void answer(QueuePair& pair, Packet packet);
  [[gnu::noinline]] void land_after_error(const DmaWrite& write, QueuePair& pair);
  [[gnu::noinline]] void finish_message(QueuePair& pair, Picoseconds now);

  static constexpr PortId kActivePort = 0;

  // Roughly in order of how many packets use them.
  const HcaConfig& config_;
  DeliveryObserver& observer_;
  HostId host_;
  LaneMask responding_ = 0;  ///< lanes with an acknowledgement to send
  LaneMask contending_ = 0;  ///< lanes with a queue pair that is ready
  std::uint32_t packets_gone_ = 0;
  Picoseconds gap_ends_ps_ = 0;  ///< of the `hca.jitter` after the last packet
  std::int64_t waiting_pairs_ = 0;
  std::int32_t pairs_at_read_limit_ = 0;
  std::int32_t pairs_awaiting_results_ = 0;
  std::unique_ptr<HostSide> host_side_;
  std::vector<LaneState> lanes_;
  std::array<QueuePair*, 4> recent_{};  ///< a cache of `queue_pairs_`, by the number's low bits
  Fifo<Report> reports_;
  std::vector<std::pair<QueuePairListener*, RequestId>> sent_reports_;
  HcaCounters counters_;
  std::unordered_map<QueuePairNumber, QueuePair> queue_pairs_;
  std::int64_t leaving_serial_ = 0;  ///< of the unreliable request whose last packet is on the wire
  QueuePairNumber last_number_ = 0;
  Random random_;
  Random jitter_random_;
};

}  // namespace weft
