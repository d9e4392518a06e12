#pragma once

#include <functional>
#include <optional>
#include <stdexcept>

#include <weft/transport/reliability_config.hpp>
#include <weft/transport/work_request.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// What a queue pair needs to join an aggregation tree. The switch's reduction engine answers each
/// of the queue pair's packets with one packet of the result.
struct TreeMembership {
  TreeId tree = kNoTree;
  ReliabilityConfig reliability{};
  std::int64_t window_packets = 0;  ///< how many packets it may send ahead of the results
};

/// The options with which a queue pair is opened.
struct QueuePairOptions {
  ServiceType transport = ServiceType::kReliable;
  Priority priority = 0;
  /// The listener and the memory must outlive the adapter's last event. If `memory` is null, bytes
  /// are moved through the adapter's DmaPort.
  QueuePairListener* listener = nullptr;
  HostMemory* memory = nullptr;
  /// If true, the host posts each receive itself, and `hca.receive_queue` does not apply.
  bool posts_receives = false;
  /// If set, the queue pair is connected to its switch's reduction engine. The membership must
  /// outlive the queue pair.
  const TreeMembership* membership = nullptr;
  /// If set, the queue pair's entry in the context cache outlives the queue pair, and is shared by
  /// all queue pairs that give this number.
  std::optional<std::uint64_t> lasting_context{};
  /// The value that ECMP hashes. If unset, the adapter draws it at random.
  std::optional<std::uint16_t> entropy{};
  /// The queue pair's number, if the peer has chosen it. It must not be in use. If unset, the
  /// adapter chooses.
  std::optional<QueuePairNumber> number{};
  /// The maximum wire rate at which the adapter schedules this queue pair. 0 sets no limit.
  BitsPerSecond pace = 0;
  DeliveryMode mode = DeliveryMode::kUsual;
  /// The number of the queue pair's P_Key partition. If unset, the adapter uses a partition that it
  /// shares with the peer.
  std::optional<Pkey> pkey{};
  /// If true, the queue pair carries the datagrams of multicast groups, and uses only the adapter's
  /// first port.
  bool is_multicast = false;
};

/// The addresses of a queue pair and of its peer.
struct Connection {
  HostId host = 0;
  QueuePairNumber number = 0;
  HostId peer_host = 0;
  QueuePairNumber peer_number = 0;
  std::uint16_t entropy = 0;
  Priority priority = 0;
  bool is_datagram = false;
  /// The bytes that the adapter will add to the next packet: a global route header, if the packet
  /// leaves the subnet.
  std::uint8_t added_bytes = 0;

  /// Fills in a packet's addresses, priority and entropy. A datagram keeps the destination from its
  /// request.
  void address(PacketHeaders& packet) const {
    packet.source = host;
    packet.priority = priority;
    packet.entropy = entropy;
    if (is_datagram) return;
    packet.destination = peer_host;
    packet.queue_pair = peer_number;
  }
};

/// A packet that an endpoint has made, with what the adapter needs to fetch its payload.
struct TxDescriptor {
  static constexpr std::int64_t kNoCookie = -1;

  Packet packet;
  /// Where the payload is in host memory, if the packet carries real bytes. Empty means one segment
  /// with no address.
  Segments source{};
  bool fetches_payload = false;  ///< false if there is no payload, or it came inline
  /// For the endpoint's own use. If it is set, the adapter later calls `Endpoint::on_transmit` with
  /// it.
  std::int64_t cookie = kNoCookie;
  /// For a retransmission: the request to which the packet belongs. If unset, the retransmission is
  /// counted against the next request that completes.
  std::optional<RequestId> repeat_of{};
};

/// When a packet passed each stage of its adapter.
struct TxTimes {
  Picoseconds scheduled_ps = 0;  ///< when it was scheduled, with its queue pair's context ready
  Picoseconds fetched_ps = 0;    ///< when its payload had been fetched
  Picoseconds tail_ps = 0;       ///< when its last bit will leave the port
};

/// An endpoint's decision about a received packet that is for the host.
struct RxDescriptor {
  bool is_accepted = false;    ///< the data is to be written, and counts as delivered
  bool is_beyond_gap = false;  ///< refused only because an earlier packet is missing
  Segments target{};           ///< where the data goes; empty unless real bytes are moved

  // The next three are for the endpoint's own use, in `on_written`.
  std::optional<Packet> answer{};
  std::uint32_t finished = 0;  ///< how many messages the packet completes
  std::int64_t cookie = TxDescriptor::kNoCookie;

  /// True if no peer that follows the protocol could have sent the packet. The adapter drops it,
  /// and does not call `on_written`.
  bool is_malformed = false;
  /// True if the endpoint may call `execute` for this packet from `on_written`. Later data must not
  /// overtake it.
  bool is_atomic = false;
};

/// The limits that congestion control puts on an endpoint. Each is unset if there is no such limit.
struct SendLimits {
  std::optional<double> rate{};  ///< in bits per second on the wire
  std::optional<Bytes> window_bytes{};
};

/// The services that an adapter provides to one endpoint.
class EndpointOwner {
 public:
  /// The endpoint's state in the adapter's scheduler. A turn is the chance to send one packet.
  enum class Turn : std::uint8_t {
    kIdle,
    kAwaitsResults,  ///< idle, because its aggregation tree's window is full
    kWaiting,        ///< has a packet, and has asked for a turn at a later time
    kPaced,          ///< has a packet, but is ahead of its pace
    kReady,          ///< queued for the port
  };

  /// The number of timers. At one instant, timers 0 and 1 expire before waits for a turn end, and
  /// timers 2 and 3 expire after.
  static constexpr unsigned kTimers = 4;

  const Connection& connection() const { return connection_; }
  Turn turn() const { return turn_; }
  /// The adapter's port by which the packet will leave. It is valid only inside
  /// `Endpoint::packetize`.
  PortId port() const { return port_; }
  /// Keeps the queue pair off one of the adapter's ports until a time, if there is another port to
  /// use.
  virtual void rest_port(PortId /*port*/, Picoseconds /*until_ps*/) {}

  /// Says that the endpoint has a packet to send. If `earliest_ps` is later than `now`, the
  /// endpoint is not queued for the port; the adapter calls its `update` at that time instead.
  virtual void request_turn(Picoseconds earliest_ps, Picoseconds now) = 0;
  /// Says that the endpoint's waits until this time are caused by the receiver, and not by
  /// congestion control.
  void await_receiver(Picoseconds until_ps) { awaits_receiver_until_ps_ = until_ps; }
  Picoseconds awaits_receiver_until_ps() const { return awaits_receiver_until_ps_; }
  /// Says that the endpoint has no packet to send.
  virtual void withdraw(Turn idle = Turn::kIdle) = 0;

  /// Sends a packet with no data, such as an acknowledgement, ahead of its lane's data. The packet
  /// must already have its addresses.
  virtual void send_control(Packet packet, Picoseconds delay_ps = 0) = 0;

  /// Counts a packet as malformed and dropped. Call it only from `Endpoint::receive_control`.
  virtual void drop_control(const Packet& packet) = 0;

  /// Sets a timer that calls `Endpoint::on_timer`. Timers cannot be cancelled: see Timer.
  virtual void set_timer(Picoseconds time, unsigned timer) = 0;

  /// On a link of flits, a packet may finish later than `TxTimes::tail_ps`. If one of this
  /// endpoint's packets is overdue, this returns when to check again.
  virtual std::optional<Picoseconds> overdue_tail_ps(Picoseconds /*now*/) const {
    return std::nullopt;
  }

  /// Notifies the host that the first transmission of a request's last packet has started.
  virtual void report_sent(RequestId id) = 0;
  /// Writes a completion entry. The host's software is notified only if `is_wanted`.
  virtual void complete(const Completion& completion, Picoseconds now, bool is_wanted = true) = 0;

  /// Receives the word's value from before the atomic, or nothing if the memory refused the access.
  using AtomicDone = std::function<void(std::optional<std::uint64_t>)>;
  /// Executes an atomic in the host's memory, after the queue pair's earlier atomics. `done` is
  /// called either at once, or later and then followed by `Endpoint::update`. It is not called if
  /// the queue pair closes first.
  virtual void execute(const Atomic& /*atomic*/, std::uint64_t /*address*/,
                       const AtomicDone& /*done*/) {
    throw std::logic_error("this adapter has no atomics");
  }

  /// Closes the queue pair after an error. The endpoint must complete its requests first, and must
  /// make no further calls afterwards.
  virtual void close() = 0;

 protected:
  ~EndpointOwner() = default;

  Connection connection_;
  Turn turn_ = Turn::kIdle;
  PortId port_ = 0;
  Picoseconds awaits_receiver_until_ps_ = 0;
};

/// The transport protocol of one queue pair. An endpoint is responsible for headers,
/// acknowledgements and timers. Its adapter is responsible for the ports, the scheduling among
/// queue pairs and DMA.
class Endpoint {
 public:
  virtual ~Endpoint() = default;

  /// Takes a request that has reached the adapter. The adapter then calls `update`.
  virtual void append(WorkRequest work, const Timeline& timeline) = 0;
  /// Takes a receive buffer. It is called only for a queue pair with `posts_receives`.
  virtual void post_receive(const ReceiveRequest& /*request*/) {
    throw std::logic_error("this transport has no receive queue");
  }
  /// True if the endpoint has no unfinished request.
  virtual bool is_idle() const = 0;
  /// If false, the endpoint's packets all use one of the adapter's ports, whatever `hca.spread`
  /// says.
  virtual bool may_spread_packets() const { return false; }

  /// Must call the owner's `request_turn` or `withdraw`, according to whether there is a packet to
  /// send. The endpoint must also make that call by itself whenever the answer changes.
  virtual void update(Picoseconds now) = 0;

  // The next two are called only while the endpoint is queued for the port.
  /// The size of the packet that `packetize` would make.
  virtual Bytes next_frame_bytes() const = 0;
  /// Makes the next packet, with its addresses. The endpoint is then no longer queued, and must
  /// request another turn if it has more to send.
  virtual TxDescriptor packetize(Picoseconds now) = 0;

  /// The current limits of congestion control, for traces. It is called straight after `packetize`.
  virtual SendLimits limits(Picoseconds /*now*/) const { return {}; }

  /// Called when a packet whose descriptor had a cookie starts on the wire.
  virtual void on_transmit(const PacketHeaders& /*packet*/, std::int64_t /*cookie*/,
                           const TxTimes& /*times*/) {}
  /// The memory behind a `dma` socket has refused to supply a packet's payload, so the packet is
  /// not sent.
  virtual void on_fetch_refused(const Packet& /*packet*/, Picoseconds /*now*/) {
    throw std::logic_error("this transport cannot survive an error of the host's memory");
  }

  /// Takes an arriving packet whose opcode `is_for_host`. The adapter calls `on_written` once the
  /// data has been written to the host. Those calls come in order of arrival, whether or not the
  /// packet was accepted.
  virtual RxDescriptor receive(const Packet& packet, Picoseconds now) = 0;
  /// Finishes a packet that `receive` took. `is_refused` is true if the memory behind a `dma`
  /// socket refused the data.
  virtual void on_written(const Packet& packet, RxDescriptor& descriptor, bool is_refused,
                          Picoseconds now) = 0;
  /// Takes any other arriving packet, such as an acknowledgement.
  virtual void receive_control(const Packet& packet, Picoseconds now) = 0;

  /// The host has seen the completion of a received send.
  virtual void on_receive_consumed(Picoseconds /*now*/) {}
  virtual void on_timer(unsigned /*timer*/, Picoseconds /*now*/) {}
  virtual void on_close(Picoseconds /*now*/) {}

  /// Prefetches state, like Actor::prefetch_for. If `receives_data`, a data packet is about to
  /// arrive. Otherwise a packet is about to be sent or acknowledged.
  virtual void prefetch_for(bool /*receives_data*/) const {}
};

}  // namespace weft
