#pragma once

#include <weft/base/server.hpp>

namespace weft {

class Settings;

/// A fabric's servers, and the way of a message out of them.
struct Servers : ServerHardware {
  /// The topology says that each server has one GPU. Any greater number says so by itself.
  bool has_lone_gpus = false;

  /// What the `server` table makes of those that a topology has. Throws InputError.
  Servers with(const Settings& settings, HostId hosts) const;

  /// `server.gpus`, or else the preset's, if either is given.
  static std::optional<std::int64_t> gpus_in(const Settings& settings);

  bool carries(const Message& message) const { return goes_by_nvlink(message, gpus); }

  // Of a message that it carries.

  /// On its GPU's link.
  Picoseconds duration_of(const Message& message) const;
  Picoseconds latency_of(const Message& message) const {
    return nvlink_latency_ps / (message.leg == NvlinkLeg::kGpuToGpu ? 1 : 2);
  }
  /// A chassis' own switches reduce and copy, so only one of all its GPUs' legs would leave it, and
  /// that has room.
  bool leaves_chassis(const Message& message) const {
    return chassis_gpus && message.source / *chassis_gpus != message.destination / *chassis_gpus;
  }

  /// The message as the fabric sees it, between the adapters of its two GPUs. Each pair of GPUs
  /// keeps queue pairs of its own.
  Message between_adapters(Message message) const;
  /// Undoes that.
  Message between_gpus(Message message) const;
  /// For the members of aggregation trees. Throws ValueError if two of a group share an adapter.
  std::vector<std::vector<HostId>> adapters_of(std::vector<std::vector<HostId>> groups) const;
};

}  // namespace weft
