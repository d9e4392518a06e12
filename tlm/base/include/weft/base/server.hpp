#pragma once

#include <optional>

#include <weft/base/message.hpp>

namespace weft {

/// How hosts are grouped into servers. Each host is one GPU, and host n is in server n / `gpus`. A
/// server is one NVLink domain, which may be as large as a rack.
struct ServerHardware {
  HostId gpus = 1;
  BitsPerSecond nvlink_rate = 3'600 * kGbps;  ///< per GPU, in each direction
  Picoseconds nvlink_latency_ps = kMicrosecond;
  /// The rate per GPU of data that the NVLink switch reduces or multicasts. Unset if the switch can
  /// do neither.
  std::optional<BitsPerSecond> reduction_rate{};
  /// Set if the domain has two tiers of NVLink switches: the number of GPUs under one switch of the
  /// first tier. `taper` is the capacity of those GPUs' links divided by that of the switch's
  /// uplinks.
  std::optional<HostId> chassis_gpus{};
  double taper = 1;
  HostId gpus_per_adapter = 1;

  /// The host whose adapter `host` uses.
  HostId adapter_of(HostId host) const { return host - host % gpus_per_adapter; }
};

/// True if the message stays inside a server, where host n is in server n / `gpus_per_server`.
inline bool goes_by_nvlink(const Message& message, HostId gpus_per_server) {
  return message.may_use_nvlink &&
         message.source / gpus_per_server == message.destination / gpus_per_server;
}

}  // namespace weft
