#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include <weft/base/stopwatch.hpp>
#include <weft/wire/address.hpp>
#include <weft/wire/control_frames.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// Why a packet was dropped. kDropCauses describes each cause.
enum class DropCause : std::uint8_t {
  kIngressThreshold,
  kEgressThreshold,
  kPoolFull,
  kHeadroomFull,
  kCreditOverrun,
  kLinkLoss,
  kReceiveBufferFull,
  kLinkDown,
  kNoRoute,
  kWatchdog,
  kLifetime,
  kOutOfOrder,
  kEvicted,
  kLookup,
  kDescriptors,
  kWred,
  kIcrc,
  kMalformed,
  kRtl,
  kReplayFlush,
  kPkey,
};

/// How results name and explain a DropCause.
struct DropCauseName {
  const char* key;  ///< as in the metric drops.KEY
  const char* reason;
};

/// The name of each DropCause, in the enum's order.
constexpr std::array<DropCauseName, 21> kDropCauses{{
    {"ingress", "a lossy priority was over its ingress threshold"},
    {"egress", "a queue was over its egress threshold"},
    {"pool", "the shared pool was full"},
    {"headroom", "the PFC headroom was full"},
    {"overrun", "a sender overran its credits"},
    {"link_loss", "a link corrupted them"},
    {"receive_buffer", "an adapter's receive buffer was full"},
    {"link_down", "their link was down"},
    {"no_route", "no route led to their destination"},
    {"watchdog", "the PFC watchdog had tripped"},
    {"lifetime", "they outlived the head-of-queue lifetime"},
    {"out_of_order", "they overtook another, and go-back-N takes packets only in order"},
    {"evicted", "the buffer policy evicted them from a queue"},
    {"lookup", "the queue before a pipeline was full"},
    {"descriptors", "no packet descriptor was free"},
    {"wred", "WRED chose them from a long queue"},
    {"icrc", "their invariant CRC was wrong"},
    {"malformed", "their headers were malformed, or named no host"},
    {"rtl", "RTL did not pass them on"},
    {"replay_flush", "link-level retry gave up, and flushed its replay buffer"},
    {"pkey", "their P_Key was of no partition of their destination, or both were limited members"},
}};

/// Tracks the lanes of a port that have a packet and may not send it, even while other lanes are
/// sending.
struct Blockage {
  LaneMask ever = 0;
  LaneMask lasting = 0;  ///< blocked without a break since `lasting_since_ps`
  Picoseconds lasting_since_ps = 0;
  Stopwatch time;  ///< the time for which at least one lane has been blocked

  void note(LaneMask blocked, Picoseconds now) {
    if ((blocked | lasting) == 0) return;
    ever |= blocked;
    time.set(blocked != 0, now);
    if ((lasting &= blocked) != 0) return;
    lasting = blocked;
    lasting_since_ps = now;
  }
};

/// What a port has done since time zero.
struct PortCounters {
  std::int64_t packets_sent = 0;
  std::int64_t data_packets_sent = 0;
  Bytes bytes_sent = 0;  ///< the bytes of packets, without preamble and gap
  Picoseconds busy_ps = 0;
  std::int64_t packets_received = 0;
  Bytes bytes_received = 0;
  std::int64_t credit_updates_sent = 0;
  Bytes peak_queue_bytes = 0;
  std::int64_t route_choices = 0;  ///< packets that the routing policy chose to send here
  Stopwatch waiting;               ///< the wire is free and a packet waits for credit or a resume
  Blockage blockage;
  Stopwatch paused;  ///< some priority is paused

  std::int64_t watchdog_trips = 0;
  std::int64_t watchdog_ingress_drops = 0;  ///< the watchdog's drops of arriving packets
  std::int64_t receive_errors = 0;
  std::int64_t replays = 0;
  std::int64_t retry_discards = 0;  ///< packets that arrived and that the link retry discarded

  std::int64_t pauses_sent = 0;
  std::int64_t resumes_sent = 0;
  std::int64_t pauses_received = 0;
  std::int64_t ecn_marks = 0;
  std::int64_t trims = 0;  ///< trimmed packets that were to leave by this port

  /// Drops by cause. A drop at an output queue or on a dead link counts at the packet's egress
  /// port. Any other drop counts at its ingress port.
  std::array<std::int64_t, kDropCauses.size()> drops{};

  void count_sent(const PacketHeaders& packet) {
    ++packets_sent;
    data_packets_sent += carries_data(packet.opcode) ? 1 : 0;
    bytes_sent += packet.frame_bytes;
  }
  void count_sent(const PauseFrame& pause) {
    for (LaneMask rest = pause.enabled; rest != 0; rest = without_lowest(rest))
      ++(pause.quanta[lowest_lane(rest)] != 0 ? pauses_sent : resumes_sent);
  }
  void count_drop(DropCause cause, std::int64_t packets = 1) {
    drops[static_cast<std::size_t>(cause)] += packets;
  }
  std::int64_t total_drops() const {
    return std::accumulate(drops.begin(), drops.end(), std::int64_t{});
  }
  std::int64_t dropped(DropCause cause) const { return drops[static_cast<std::size_t>(cause)]; }
};

}  // namespace weft
