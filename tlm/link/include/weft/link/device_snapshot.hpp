#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include <weft/link/port_counters.hpp>

namespace weft {

/// What one port has done, and what holds it up.
struct PortSnapshot {
  PortCounters counters{};
  bool is_at_rest = true;  ///< every credit is back, and no priority is paused
  /// As an input of a switch: the output whose long queue its packets have most often joined, and
  /// the outputs for which its packets wait now.
  std::optional<PortId> blamed_output{};
  std::vector<PortId> awaited_outputs{};
};

/// The packets of a device or a link element since time zero. The audit holds that all that were
/// made have been consumed, are held, or are among some port's drops.
struct PacketAccount {
  std::int64_t made = 0;
  std::int64_t consumed = 0;
  std::int64_t held = 0;  ///< on their way in, or waiting inside

  PacketAccount& operator+=(const PacketAccount& other) {
    return *this = {made + other.made, consumed + other.consumed, held + other.held};
  }
};

/// What has held a sender up, for the bottleneck.
struct SenderSnapshot {
  std::int64_t retransmits = 0;
  std::int64_t timeouts = 0;
  std::int64_t rnr_naks = 0;
  Picoseconds throttled_ps = 0;  ///< idle only because congestion control held packets back
};

/// A device at one instant. Analyses read this, and never the device.
struct DeviceSnapshot {
  std::vector<PortSnapshot> ports{};
  PacketAccount packets{};
  SenderSnapshot sender{};
  std::array<std::int64_t, kDropCauses.size()> cnps_dropped{};  ///< by cause
  /// Broken invariants: those that hold always, and those that hold once all traffic has drained.
  std::vector<std::string> violations{};
  std::vector<std::string> leaks{};
};

/// Whether something is going on. It is cheap, and is asked often.
struct Activity {
  std::int64_t packets_held = 0;
  /// Grows whenever a packet, a credit or a resume moves.
  std::int64_t steps = 0;
  /// It has work in hand until then, and so is not stuck.
  Picoseconds busy_until_ps = 0;
  /// Clocks that have nothing to do, each of which has one event waiting.
  std::int64_t idle_clocks = 0;

  Activity& operator+=(const Activity& other) {
    packets_held += other.packets_held;
    steps += other.steps;
    idle_clocks += other.idle_clocks;
    busy_until_ps = std::max(busy_until_ps, other.busy_until_ps);
    return *this;
  }
};

/// A switch's memory at one instant, for traces.
struct BufferSnapshot {
  Bytes held_bytes = 0;
  /// What an ingress may hold of the shared pool, if there is one.
  std::optional<Bytes> ingress_limit_bytes{};
  LaneMask lanes_used = 0;   ///< 0 if that is not known
  Bytes capacity_bytes = 0;  ///< only of a model that has no ledger in the plan
};

/// One lane of one port at one instant, for traces.
struct LaneSnapshot {
  bool is_paused = false;  ///< by the peer
  std::int64_t credits = 0;
  // Only in a switch.
  Bytes queue_bytes = 0;
  Bytes ingress_bytes = 0;   ///< what came in here and has not left the buffer
  Bytes shared_bytes = 0;    ///< of that, in the shared pool or the lane's buffer
  Bytes headroom_bytes = 0;  ///< and in headroom
  bool is_pausing = false;
  // Only under a link retry.
  Bytes replay_bytes = 0;     ///< of this lane, in the port's replay buffer
  bool is_replaying = false;  ///< the port is, in whichever lane
};

}  // namespace weft
