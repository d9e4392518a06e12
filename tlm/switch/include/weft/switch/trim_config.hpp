#pragma once

#include <optional>

#include <weft/link/link_config.hpp>
#include <weft/switch/by_port.hpp>

namespace weft {

/// The full packets that a link carries in the fabric's base round trip: its bandwidth-delay
/// product, rounded up.
std::int64_t packets_in_round_trip(const LinkConfig& link, BitsPerSecond rate);

/// How long Ultra Ethernet lets a lossy output queue grow, and what becomes of a packet past that.
struct TrimConfig {
  /// Of the queues of one port.
  struct Limits {
    Cells data = 0;
    Cells resent_data = 0;
    Cells others = 0;  ///< trimmed headers, and control packets
  };

  bool trims = false;  ///< otherwise data is dropped too
  // A limit that is unset follows the port's rate.
  std::optional<Bytes> threshold_bytes{};
  double resent_factor = 1;
  std::optional<Bytes> header_limit_bytes{};
  Bytes frame_bytes = 0;  ///< of a trimmed packet
  Priority priority = 0;
  std::optional<double> share{};  ///< unset if another scheduler than Weft's decides

  /// Nothing under another protocol. Throws InputError.
  static std::optional<TrimConfig> from(const Settings& settings, const LinkConfig& link);

  Limits limits_at(BitsPerSecond rate, const LinkConfig& link, Bytes cell_bytes) const;
  bool limits_data() const;
  /// The longest that data can wait at a port of this rate, without the resent packets' extra.
  Picoseconds longest_wait_ps(BitsPerSecond rate, Picoseconds round_trip_ps) const;
  /// Gives the trimmed packets' queue its share at each port, unless a class has set its level.
  void share_out(ByPort<QosConfig>& qos, const LinkConfig& link) const;
};

}  // namespace weft
