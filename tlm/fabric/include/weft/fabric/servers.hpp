#pragma once

#include <weft/base/server.hpp>

namespace weft {

class Settings;

/// A fabric's GPU servers. It decides whether a message goes by NVLink or through the adapters.
struct Servers : ServerHardware {
  /// True if the topology states that each server has one GPU. Otherwise `gpus == 1` only means
  /// that the topology states nothing.
  bool has_lone_gpus = false;

  /// Returns the topology's servers with the `server` keys applied. Throws InputError.
  Servers with(const Settings& settings, HostId hosts) const;

  /// Returns `server.gpus` or else `server.nvlink.chassis`, if the scenario or a preset sets
  /// either.
  static std::optional<std::int64_t> gpus_in(const Settings& settings);

  /// True if the message goes by NVLink.
  bool carries(const Message& message) const { return goes_by_nvlink(message, gpus); }

  // The next three functions are for a message that goes by NVLink.

  /// Returns the time for which the message occupies its GPU's link.
  Picoseconds duration_of(const Message& message) const;
  Picoseconds latency_of(const Message& message) const {
    return nvlink_latency_ps / (message.leg == NvlinkLeg::kGpuToGpu ? 1 : 2);
  }
  /// True if the message crosses the second tier of NVLink switches. The legs of a reduction or a
  /// multicast never count. A chassis's own switches combine and copy them, so only one leg's worth
  /// of data would leave the chassis, and the second tier has room for that.
  bool leaves_chassis(const Message& message) const {
    return chassis_gpus && message.source / *chassis_gpus != message.destination / *chassis_gpus;
  }

  /// Returns the message as the fabric sees it, between the adapters of its two GPUs. Each pair of
  /// GPUs still has its own queue pairs.
  Message between_adapters(Message message) const;
  /// The inverse of `between_adapters`.
  Message between_gpus(Message message) const;
  /// Replaces each member of some aggregation trees with its adapter. Throws ValueError if two
  /// members of one group share an adapter.
  std::vector<std::vector<HostId>> adapters_of(std::vector<std::vector<HostId>> groups) const;
};

}  // namespace weft
