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

  /// The message as the fabric sees it, between the adapters of its two GPUs. Each pair of GPUs
  /// keeps queue pairs of its own.
  Message between_adapters(Message message) const;
  /// Undoes that.
  Message between_gpus(Message message) const;
  /// For the members of aggregation trees. Throws ValueError if two of a group share an adapter.
  std::vector<std::vector<HostId>> adapters_of(std::vector<std::vector<HostId>> groups) const;
};

}  // namespace weft
