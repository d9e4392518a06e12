#pragma once

#include <weft/base/timers.hpp>
#include <weft/hca/hca_config.hpp>
#include <weft/sim/event.hpp>
#include <weft/transport/receive_queue.hpp>
#include <weft/transport/reorder_meter.hpp>

namespace weft {

/// What a queue pair needs to join an aggregation tree. The engine answers each of its packets with
/// one of the result.
struct TreeMembership {
  TreeId tree = kNoTree;
  ReliabilityConfig reliability{};
  std::int64_t window_packets = 0;  ///< how far it may be ahead of the results
};

struct QueuePairOptions {
  ServiceType transport = ServiceType::kReliable;
  Priority priority = 0;
  /// Both must outlive the adapter's last event. Without a memory, bytes are moved through the
  /// adapter's DmaPort.
  QueuePairListener* listener = nullptr;
  HostMemory* memory = nullptr;
  /// The host posts each receive itself, in place of `hca.receive_queue`.
  bool posts_receives = false;
  /// If set, it must outlive the queue pair, which is then connected to its switch's engine.
  const TreeMembership* membership = nullptr;
  /// If set, its entry in the context cache outlives it, and serves others that have this number.
  std::optional<std::uint64_t> lasting_context{};
};

/// One end of a connection, or a source and sink of datagrams. Its read responses and its own
/// requests share one turn at the port and one congestion controller; responses go first.
struct QueuePair {
  enum class Turn : std::uint8_t { kIdle, kReady, kWaiting };

  QueuePair(const HcaConfig& config, const Framing& framing, PayloadPool& cargo,
            const QueuePairOptions& chosen)
      : options(chosen),
        sends(framing, reliability_of(config, chosen), chosen.transport, cargo),
        receives(framing, reliability_of(config, chosen), chosen.transport, cargo,
                 chosen.posts_receives
                     ? std::nullopt
                     : std::optional(config.receive_queue_depth.value_or(kUnlimited / 2))) {}

  static const ReliabilityConfig& reliability_of(const HcaConfig& config,
                                                 const QueuePairOptions& chosen) {
    return chosen.membership != nullptr ? chosen.membership->reliability : config.reliability;
  }

  ContextId context() const {
    return options.lasting_context ? *options.lasting_context | ContextId{1} << 63 : number;
  }

  std::int64_t operands_ahead() const { return sends.next_index() - receives.expected_index(); }

  bool is_at_window() const {
    return options.membership != nullptr && sends.has_packet() &&
           operands_ahead() >= options.membership->window_packets;
  }

  bool has_packet() const {
    if (is_at_window()) return false;
    return receives.has_response() ||
           (sends.has_packet() && (!control || sends.is_repeating() ||
                                   sends.bytes_in_flight() < control->window_bytes()));
  }

  Bytes next_frame_bytes() const {
    return receives.has_response() ? receives.next_response_bytes() : sends.next_frame_bytes();
  }

  /// True if some read's responses have yet to leave the adapter.
  bool owes_responses() const { return receives.has_response() || responses_fetching > 0; }

  TxDescriptor emit(Picoseconds now) {
    responses_fetching += receives.has_response() ? 1 : 0;
    TxDescriptor descriptor = receives.has_response() ? receives.emit_response() : sends.emit(now);
    address(descriptor.packet);
    if (control) descriptor.packet.entropy = control->entropy(entropy);
    return descriptor;
  }

  /// Starts the wait after a packet. There must be a `control`.
  void start_pacing(Bytes wire_bytes, BitsPerSecond line_rate, Picoseconds now);

  /// Shortens a wait in progress if the rate has risen. Returns when to call again, which is not
  /// after `now` if the wait is over.
  Picoseconds review_pacing(Picoseconds now);

  /// A datagram keeps the destination that its request gave it.
  void address(Packet& packet) const {
    packet.source = host;
    packet.priority = options.priority;
    packet.entropy = entropy;
    if (options.transport == ServiceType::kDatagram) return;
    packet.destination = peer_host;
    packet.queue_pair = peer_number;
  }

  /// For a packet that is about to arrive with data, or else to be sent or acknowledged.
  void prefetch_for(bool receives_data, Prefetch step) const {
    if (step == Prefetch::kThirdStep) {
      if (!receives_data) sends.prefetch_work();
      prefetch<2>(control.get());
    } else {
      prefetch<5>(this);
      if (receives_data) prefetch<5>(&receives);
    }
  }

  QueuePairOptions options;
  QueuePairNumber number = 0;
  HostId host = 0;
  QueuePairNumber peer_number = 0;
  HostId peer_host = 0;
  std::uint16_t entropy = 0;
  Turn turn = Turn::kIdle;
  bool is_at_read_limit = false;
  bool awaits_results = false;
  std::int32_t responses_fetching = 0;  ///< and not yet sent
  QueuePair* ahead = nullptr;           ///< in the line of those that are ready
  QueuePair* behind = nullptr;
  std::unique_ptr<CongestionControl> control;
  Picoseconds paced_until_ps = 0;
  Picoseconds rnr_wait_until_ps = 0;
  Alarm timer_alarm;
  SendQueue sends;
  ReceiveQueue receives;
  ReorderMeter request_order;
  ReorderMeter response_order;
  std::int64_t not_ready_naks = 0;  ///< since a request last completed
  Picoseconds next_notice_ps = 0;
  Picoseconds paced_from_ps = 0;  ///< when the packet that began the wait was made
  Bytes paced_wire_bytes = 0;     ///< of that packet
  Alarm turn_alarm;
  std::optional<Packet> held_ack;  ///< until the responses before it have left
};

}  // namespace weft
