#pragma once

#include <optional>

#include "cluster.hpp"
#include "route.hpp"

namespace weft::nccl {

/// The sends and receives of an all-to-all, or of one send: who is paired in each round, and how
/// their data is cut. Both ends compute the same.
class Pairs {
 public:
  /// What one rank sends to another.
  struct Transfer {
    Bytes bytes = 0;
    std::int64_t parts = 0;  ///< each on a channel, with a connection of its own; 0 if it is empty
    Protocol protocol = Protocol::kSimple;
    Bytes chunk_bytes = 0;

    Bytes bytes_of(std::int64_t part) const;
  };

  static constexpr std::int64_t kMostParts = 64;
  /// The parts that a channel works on at once, in each direction.
  static constexpr std::int64_t kBatch = 8;

  /// The cluster must outlive it.
  Pairs(const Cluster& cluster, CollectiveCall call, std::int64_t channels, Bytes element_bytes);

  std::int64_t channels() const { return channels_; }
  /// In each, all ranks go equally far round the servers and round the GPUs, their own server
  /// first.
  std::int64_t rounds() const { return cluster_.servers() * cluster_.layout().widest; }
  /// Nothing in round 0, or where a smaller server has no such GPU.
  std::optional<Rank> peer_of(Rank rank, std::int64_t round, bool is_sender) const;
  Transfer transfer(Rank sender, Rank receiver) const;
  /// Of one part of a transfer between servers.
  Route route_of(Rank sender, Rank receiver, std::int64_t part) const;
  /// About how many are open at once.
  std::int64_t parts_a_channel() const { return parts_a_channel_; }
  /// The slices that a part may have on their way.
  std::int64_t slots(bool is_local) const;

 private:
  Bytes bytes_between(Rank sender, Rank receiver) const;

  const Cluster& cluster_;
  CollectiveCall call_;
  std::int64_t channels_;
  Bytes element_bytes_;
  std::int64_t parts_a_channel_;
};

}  // namespace weft::nccl
