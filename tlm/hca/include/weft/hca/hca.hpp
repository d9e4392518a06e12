#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include <weft/hca/completion_queue.hpp>
#include <weft/hca/dma_port.hpp>
#include <weft/hca/hca_config.hpp>
#include <weft/hca/host_adapter.hpp>
#include <weft/hca/port_reach.hpp>
#include <weft/hca/queue_pair_scheduler.hpp>
#include <weft/hca/queue_pair_table.hpp>
#include <weft/link/device.hpp>

namespace weft {

class DmaHostPath;
struct DmaWrite;

/// The counters of one adapter, including those of its transport.
struct HcaCounters : TransportCounters {
  /// The time for which the port was idle only because congestion control held packets back.
  Stopwatch throttled;
  /// The time for which the port was idle while a full send buffer was still being fetched.
  Stopwatch send_buffer_full;
  /// The time for which the port was idle because an aggregation tree had no room for more
  /// operands.
  Stopwatch awaiting_results;
  /// The packets that arrived intact, whether or not the transport then accepted them.
  std::int64_t packets_arrived = 0;
  std::int64_t packets_discarded = 0;  ///< data packets that the transport did not accept
  /// The packets that arrived after a packet that was sent later.
  std::int64_t packets_overtaken = 0;
  /// The maximum number of sequence numbers by which a packet was overtaken.
  std::int64_t deepest_reorder = 0;
  std::int64_t atomics_executed = 0;
  /// The time for which some atomic waited for an earlier atomic on the same address.
  Stopwatch atomics_locked_out;
};

/// A host adapter (host channel adapter, or HCA). It connects the ports, a queue-pair scheduler, a
/// transport and a host path:
///
///     post -> host path -> endpoint -> queue-pair scheduler -> host path (DMA read) -> port
///     port -> endpoint -> host path (DMA write) -> endpoint -> acknowledgement, completion
///
/// The ports share the host path, and each port has its own buffers. If the host side takes no
/// time, there is no DMA engine, and a packet is made at the moment when the port can send it.
class Hca final : public Device,
                  public HostAdapter,
                  private TransportOwner,
                  public ReleasedMembers<Hca> {
 public:
  /// The configuration, the observer and `reach` must outlive the adapter. The adapter uses only
  /// its first `used_ports` ports. It needs `reach` if it uses more than one.
  Hca(const sc_core::sc_module_name& name, const DeviceContext& context, const HcaConfig& config,
      const std::vector<PortConfig>& ports, HostId host, DeliveryObserver& observer,
      PortId used_ports = 1, const PortReach* reach = nullptr);
  ~Hca() override;

  QueuePairNumber open(const QueuePairOptions& options) override;
  void set_peer(QueuePairNumber number, HostId peer, QueuePairNumber peer_number) override;
  void close(QueuePairNumber number) override;
  bool is_open(QueuePairNumber number) const override { return pairs_.has(number); }
  void post(QueuePairNumber number, WorkRequest work) override;
  Packet header_of(QueuePairNumber number) const override;
  std::optional<SendTally> tally_of(QueuePairNumber number, RequestId request) const override;
  bool has_reports() const override { return !completions_.empty(); }
  void on_paths_change() override;

  /// Rings the doorbell now, for requests that a user's CPU model has already written.
  void ring(QueuePairNumber number, std::vector<WorkRequest> requests);
  /// Posts a buffer for an incoming send.
  void post_receive(QueuePairNumber number, const ReceiveRequest& request);

  /// Makes the DMA engine move payload through `port`. Call it before any traffic starts.
  void attach(DmaPort& port);
  /// Adds a time in which the host's memory is slow. Add all slowdowns before any traffic starts,
  /// in order of their start times.
  void add_slowdown(const SlowdownInterval& slowdown);

  /// Returns an endpoint to use in place of the given one. It may forward calls to the original.
  using EndpointDecorator =
      std::function<std::unique_ptr<Endpoint>(std::unique_ptr<Endpoint>, const EndpointOwner&)>;
  /// Applies a decorator to the endpoints of all queue pairs that are opened from now on.
  void decorate_endpoints(EndpointDecorator decorator) { decorator_ = std::move(decorator); }

  HostId host() const { return host_; }
  const HcaConfig& config() const { return config_; }
  const HcaCounters& counters() const { return counters_; }
  Bytes peak_receive_bytes() const;
  /// Returns the DMA engine, or null if the host side takes no time.
  DmaEngine* dma() const;

  DeviceSnapshot snapshot(const BlockReport& report) const override;
  Activity activity() const override;

 private:
  friend class QueuePair;
  friend class InstantHostPath;
  friend class DmaHostPath;
  friend struct Prefetcher<Hca>;

  enum HcaEvent : std::uint8_t {
    kHostPathDue = kFirstDeviceEvent,
    kControlDue,
    kTransportDue,
    kEarlyTimers,  ///< two kinds, for an endpoint's timers 0 and 1
    kTurnDue = kEarlyTimers + 2,
    kLateTimers,  ///< two kinds, for an endpoint's timers 2 and 3
  };
  static_assert(kLateTimers + 2 <= Event::kKinds);

  EndpointOwner* find_queue_pair(QueuePairNumber number) override { return pairs_.find(number); }
  void wake_transport(Picoseconds time) override { schedule(time, 0, kTransportDue); }
  BitsPerSecond working_rate() const override;
  double receive_fill(Priority priority) const override;
  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void prefetch_for(const Event* events, std::size_t count, PrefetchStep step) const override;

  /// Handles the events of one instant. `Id` is OnlyPort, or PortId if the adapter uses several
  /// ports.
  template <class Id, class HostPath>
  void run(HostPath& path, Picoseconds now, const std::vector<Event>& events);
  [[gnu::noinline, gnu::flatten]] void run_with_ports(Picoseconds now,
                                                      const std::vector<Event>& events);
  [[gnu::noinline]] void handle(const Event& event);
  template <class HostPath, class Id>
  void receive(HostPath& path, Id id, Slot slot, Picoseconds now);
  [[gnu::noinline]] void count_reordering(const ReorderMeter::Reading& reading);
  void retire(const Packet& packet, PortId id);
  [[gnu::noinline]] void drop_on_arrival(const Packet& packet, PortId id);
  /// Counts as a malformed drop a packet that `retire` has already counted as arrived.
  [[gnu::noinline]] void count_malformed(const Packet& packet, PortId id);
  /// Called when a packet's data has been written to memory, or when it had no data to write.
  void finish_write(DmaWrite& write, QueuePair* pair, Picoseconds now);
  /// Sends a packet if the port can. Returns the lanes that still have a packet for the port.
  template <class HostPath, class Id>
  LaneMask transmit(HostPath& path, Id id, Picoseconds now);
  template <class HostPath>
  void transmit_on_all(HostPath& path, Picoseconds now);
  template <class HostPath, class Id>
  void send_next(HostPath& path, Id id, Lane lane, Picoseconds now);
  void time_idle_port(LaneMask backlog, Picoseconds free_ps, Picoseconds now);

  bool is_in_other_subnet(HostId peer) const { return config_.subnets.are_apart(host_, peer); }
  void expect_packet_to(QueuePair& pair, HostId peer) const;
  void expect_datagram(QueuePair& pair, HostId destination) const;
  /// Adds a packet's global route header and its P_Key, if it needs them.
  [[gnu::noinline]] void add_subnet_headers(Packet& packet, QueuePair& pair);
  /// Checks an arriving packet's P_Key. Returns false if the packet has been dropped.
  [[gnu::noinline]] bool take_pkey(Packet& packet, PortId id);

  void choose_ports(QueuePair& pair);
  void rest_port(QueuePair& pair, PortId id, Picoseconds until_ps);
  PortId control_port(const QueuePair& pair) const;
  TransportContext transport_context(std::uint64_t seed);

  void delay_control(Slot slot, PortId id, Picoseconds delay_ps);
  [[gnu::noinline]] void complete(QueuePairListener* listener, Completion completion,
                                  Picoseconds now);
  std::unique_ptr<QueuePair> remove_queue_pair(QueuePairNumber number);
  DmaHostPath& dma_path();
  Lane lane_of(const Packet& packet) const { return link().qos.lane_of[packet.priority]; }

  // The members that most packets use come first, so that they share cache lines.
  const HcaConfig& config_;
  DeliveryObserver& observer_;
  HostId host_;
  PortId used_ports_;
  bool has_subnet_headers_;  ///< the fabric has P_Keys or routers
  /// If false, none of the stopwatches of `time_idle_port` is running.
  bool may_be_timing_idle_ = false;
  std::unique_ptr<DmaHostPath> dma_path_;  ///< null if the host side takes no time
  QueuePairScheduler pair_scheduler_;
  QueuePairTable pairs_;
  CompletionQueue completions_;
  std::vector<std::unique_ptr<QueuePair>>
      failed_;  ///< failed queue pairs, kept until the calls into their endpoints have returned
  HcaCounters counters_;
  std::unique_ptr<TransportLayer> transport_;
  std::multimap<Picoseconds, std::pair<Slot, PortId>> delayed_control_;
  /// For each port, when the `hca.jitter` gap after its last packet ends. Empty without jitter.
  std::vector<Picoseconds> gaps_end_ps_;
  const PortReach* reach_;
  PortId first_served_ = 0;  ///< the port that is served first; it rotates round robin
  Random random_;
  Random jitter_random_;
  EndpointDecorator decorator_;
};

}  // namespace weft
