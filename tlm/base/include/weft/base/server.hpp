#pragma once

#include <optional>

#include <weft/base/message.hpp>

namespace weft {

/// How hosts, each a GPU, are grouped into servers. A server is one NVLink domain, even if that is
/// a rack, and host n is in server n / gpus.
struct ServerHardware {
  HostId gpus = 1;
  BitsPerSecond nvlink_rate = 3'600 * kGbps;  ///< of each GPU, in each direction
  Picoseconds nvlink_latency_ps = kMicrosecond;
  /// Of each GPU's link, for what the NVLink switch reduces or multicasts. Unset if it cannot.
  std::optional<BitsPerSecond> reduction_rate{};
  /// If the domain has a second tier: the GPUs under one switch of the first, and how many times
  /// their links exceed those that leave it.
  std::optional<HostId> chassis_gpus{};
  double taper = 1;
  HostId gpus_per_adapter = 1;

  /// The host whose adapter this one uses.
  HostId adapter_of(HostId host) const { return host - host % gpus_per_adapter; }
};

/// True if the message stays inside a server, where host n is in server n / `gpus_per_server`.
inline bool goes_by_nvlink(const Message& message, HostId gpus_per_server) {
  return message.may_use_nvlink &&
         message.source / gpus_per_server == message.destination / gpus_per_server;
}

}  // namespace weft
