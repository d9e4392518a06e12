#pragma once

#include <optional>

#include <weft/link/link_config.hpp>
#include <weft/switch/by_port.hpp>

namespace weft {

/// Returns the number of full packets that a link carries in the fabric's base round trip. This is
/// its bandwidth-delay product, rounded up.
std::int64_t packets_in_round_trip(const LinkConfig& link, BitsPerSecond rate);

/// Ultra Ethernet's limits on the length of a lossy output queue, and what happens to a packet that
/// exceeds them.
struct TrimConfig {
  /// The limits of one port's queues, for each kind of packet.
  struct Limits {
    Cells data = 0;
    Cells resent_data = 0;
    Cells others = 0;  ///< trimmed headers, and control packets
  };

  bool trims = false;  ///< if false, data that exceeds the limit is dropped
  // A limit that is unset is computed from the port's rate.
  std::optional<Bytes> threshold_bytes{};
  double resent_factor = 1;
  std::optional<Bytes> header_limit_bytes{};
  Bytes frame_bytes = 0;  ///< the size of a trimmed packet
  Priority priority = 0;
  std::optional<double> share{};  ///< unset unless the link uses the weighted scheduler

  /// Reads the `switch.trim` keys. Returns no value unless the protocol is Ultra Ethernet. Throws
  /// InputError.
  static std::optional<TrimConfig> from(const Settings& settings, const LinkConfig& link);

  Limits limits_at(BitsPerSecond rate, const LinkConfig& link, Bytes cell_bytes) const;
  bool limits_data() const;
  /// Returns the longest time that data can wait at a port of this rate. The higher limit of resent
  /// packets is not included.
  Picoseconds longest_wait_ps(BitsPerSecond rate, Picoseconds round_trip_ps) const;
  /// Sets the level and weight of the trimmed packets' queue at each port, so that the queue gets
  /// its `share`. A level that a class has set is kept.
  void apply_share(ByPort<QosConfig>& qos, const LinkConfig& link) const;
};

}  // namespace weft
