#pragma once

#include <weft/base/server.hpp>

namespace weft {

class Settings;

/// How hosts, each a GPU with its own adapter, are grouped into servers. Host n is in server
/// n / gpus.
struct Servers {
  HostId gpus = 1;
  BitsPerSecond nvlink_rate = 3'600 * kGbps;  ///< of each GPU, in each direction
  Picoseconds nvlink_latency_ps = kMicrosecond;

  /// What the `server` table makes of those that a topology has. Throws InputError.
  Servers with(const Settings& settings, HostId hosts) const;

  /// `server.gpus`, unless it is `auto`.
  static std::optional<std::int64_t> gpus_in(const Settings& settings);

  bool carries(const Message& message) const { return goes_by_nvlink(message, gpus); }
};

}  // namespace weft
