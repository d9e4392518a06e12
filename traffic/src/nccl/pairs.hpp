#pragma once

#include <optional>

#include "cluster.hpp"
#include "route.hpp"

namespace weft::nccl {

/// Plans the sends and receives of an all-to-all, or of one send. It says which ranks are paired in
/// each round, and how their data is cut. Both ends of a transfer compute the same plan.
class Pairs {
 public:
  /// What one rank sends to another.
  struct Transfer {
    Bytes bytes = 0;
    /// Each part has a channel and a connection of its own. An empty transfer has no parts.
    std::int64_t parts = 0;
    Protocol protocol = Protocol::kSimple;
    Bytes chunk_bytes = 0;

    Bytes bytes_of(std::int64_t part) const;
  };

  static constexpr std::int64_t kMaxParts = 64;
  /// How many parts a channel works on at once, in each direction.
  static constexpr std::int64_t kBatch = 8;

  /// The cluster must outlive this object.
  Pairs(const Cluster& cluster, CollectiveCall call, std::int64_t channels, Bytes element_bytes);

  std::int64_t channels() const { return channels_; }
  /// The number of rounds. In each round, every rank's peer is the same number of servers and the
  /// same number of GPUs onwards. The rounds inside a rank's own server come first.
  std::int64_t rounds() const { return cluster_.servers() * cluster_.layout().widest; }
  /// A rank's peer in a round. There is none in round 0, or if the peer's server is smaller and has
  /// no such GPU.
  std::optional<Rank> peer_of(Rank rank, std::int64_t round, bool is_sender) const;
  Transfer transfer(Rank sender, Rank receiver) const;
  /// The route of one part of a transfer between servers.
  Route route_of(Rank sender, Rank receiver, std::int64_t part) const;
  /// About how many parts are open at once on one channel.
  std::int64_t parts_per_channel() const { return parts_per_channel_; }
  /// How many slices of one part may be in flight.
  std::int64_t slots(bool is_local) const;

 private:
  Bytes bytes_between(Rank sender, Rank receiver) const;

  const Cluster& cluster_;
  CollectiveCall call_;
  std::int64_t channels_;
  Bytes element_bytes_;
  std::int64_t parts_per_channel_;
};

}  // namespace weft::nccl
