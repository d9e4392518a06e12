#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include <weft/link/port_counters.hpp>

namespace weft {

/// What one port has done, and what is blocking it.
struct PortSnapshot {
  PortCounters counters{};
  bool is_at_rest = true;  ///< every credit has been returned, and no priority is paused
  /// For an input of a switch: the output whose long queue this input's packets have joined most
  /// often.
  std::optional<PortId> blamed_output{};
  /// For an input of a switch: the outputs for which its packets are waiting now.
  std::vector<PortId> awaited_outputs{};
};

/// The packet counts of a device or a link element since time zero. The audit checks that every
/// packet that was made has been consumed, is still held, or is counted as a drop at some port.
struct PacketAccount {
  std::int64_t made = 0;
  std::int64_t consumed = 0;
  std::int64_t held = 0;  ///< on their way in, or waiting inside

  PacketAccount& operator+=(const PacketAccount& other) {
    return *this = {made + other.made, consumed + other.consumed, held + other.held};
  }
};

/// What has delayed a sender. The bottleneck analysis reads it.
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
  /// Violations of invariants that must always hold.
  std::vector<std::string> violations{};
  /// Violations of invariants that must hold once all traffic has drained.
  std::vector<std::string> leaks{};
};

/// Whether a device is making progress. It is read often, so it must be cheap to compute.
struct Activity {
  std::int64_t packets_held = 0;
  /// A count that grows whenever a packet, a credit update or a resume is sent.
  std::int64_t steps = 0;
  /// The device has work in progress until this time, and so is not stuck.
  Picoseconds busy_until_ps = 0;
  /// The number of idle clocks. Each has one pending event, which is not a sign of work.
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
  /// How much of the shared pool one ingress may hold, if there is a shared pool.
  std::optional<Bytes> ingress_limit_bytes{};
  LaneMask lanes_used = 0;   ///< 0 if that is not known
  Bytes capacity_bytes = 0;  ///< only for a model whose buffer the plan does not describe
};

/// One lane of one port at one instant, for traces.
struct LaneSnapshot {
  bool is_paused = false;  ///< by the peer
  std::int64_t credits = 0;
  // The next five are only for a switch.
  Bytes queue_bytes = 0;
  Bytes ingress_bytes = 0;   ///< bytes that arrived here and are still in the buffer
  Bytes shared_bytes = 0;    ///< the part of those in the shared pool or the lane's buffer
  Bytes headroom_bytes = 0;  ///< the part of those in headroom
  bool is_pausing = false;
  // The next two are only for a link with retry.
  Bytes replay_bytes = 0;     ///< this lane's bytes in the port's replay buffer
  bool is_replaying = false;  ///< the port is replaying, in any lane
};

}  // namespace weft
