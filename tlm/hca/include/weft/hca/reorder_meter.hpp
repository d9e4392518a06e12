#pragma once

#include <utility>

#include <weft/transport/reliability_config.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// Distinguishes reordering from loss in one stream of packets, by comparing their send times.
class ReorderMeter {
 public:
  struct Reading {
    std::int64_t depth = 0;  ///< how many sequence numbers have overtaken this packet
    /// The number of packets that were discarded after a gap, where the missing packet has now
    /// turned out to be only late.
    std::int64_t needless_discards = 0;
  };

  Reading observe(const Packet& packet, bool is_accepted, bool is_beyond_gap) {
    Reading reading;
    if (packet.sent_ps < latest_sent_ps_) {
      reading.depth = std::max<std::int64_t>(
          1, unwrap_sequence(latest_sequence_, packet.sequence) - packet.sequence);
      gap_is_from_reordering_ = gap_is_from_reordering_ || is_accepted;
    } else {
      latest_sent_ps_ = packet.sent_ps;
      latest_sequence_ = packet.sequence;
      if (is_accepted) {
        gap_is_from_reordering_ = false;
        discards_ = 0;
      }
    }
    discards_ += is_beyond_gap ? 1 : 0;
    if (gap_is_from_reordering_) reading.needless_discards = std::exchange(discards_, 0);
    return reading;
  }

 private:
  Picoseconds latest_sent_ps_ = 0;
  std::int64_t discards_ = 0;
  std::uint32_t latest_sequence_ = 0;
  bool gap_is_from_reordering_ = false;
};

}  // namespace weft
