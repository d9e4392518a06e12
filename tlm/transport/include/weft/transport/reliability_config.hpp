#pragma once

#include <cstdint>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// Converts an index to a packet sequence number (PSN), which has 24 bits on the wire. An index is
/// each end's own count of packets, which does not wrap.
constexpr std::uint32_t wrap_sequence(std::int64_t index) {
  return static_cast<std::uint32_t>(index & 0xFFFFFF);
}

/// The index nearest to `reference` that has this sequence number.
constexpr std::int64_t unwrap_sequence(std::uint32_t sequence, std::int64_t reference) {
  constexpr std::int64_t kHalf = std::int64_t{1} << 23;
  return reference + wrap_sequence(sequence - reference + kHalf) - kHalf;
}

/// A requester starts no packet this far beyond its oldest unacknowledged packet, and no read has
/// more packets than this. Everything outstanding therefore stays within half of the PSN's range.
constexpr std::int64_t kSequenceWindow = std::int64_t{1} << 22;

/// The settings for acknowledgement and recovery, from the `hca` table.
struct ReliabilityConfig {
  std::int64_t ack_every = 1;
  Picoseconds ack_timeout_ps = kMillisecond;
  std::int64_t retries = 7;
  bool is_selective = false;
  Picoseconds reorder_window_ps = 0;
  std::int64_t first_index = 0;
  Picoseconds not_ready_delay_ps = kMicrosecond;
  std::optional<std::int64_t> not_ready_retries{};
  std::optional<std::int64_t> outstanding_reads{};
  /// How many receives a scenario's host keeps posted on each queue pair. It takes
  /// `repost_delay_ps` to replace one.
  std::optional<std::int64_t> receive_queue_depth{};
  Picoseconds repost_delay_ps = 0;
  /// If true, the plan must compute `ack_timeout_ps` from the fabric.
  bool has_auto_timeout = false;
  /// If true, a connection's packets may leave by any of the adapter's ports.
  bool spreads_packets = false;

  static ReliabilityConfig from(const Settings& settings);
};

}  // namespace weft
