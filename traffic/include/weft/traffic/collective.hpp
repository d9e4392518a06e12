#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// A place among those that take part, from 0.
using Rank = std::int64_t;

enum class Collective : std::uint8_t {
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kAllToAll,
  kBroadcast,  ///< from rank 0
  kBarrier,
  kSend,  ///< from rank 0 to rank 1, in a communicator of those two
};

/// Those that are also values of `traffic.NAME.pattern`.
constexpr std::array<const char*, 6> kCollectiveNames{"all_reduce", "all_gather", "reduce_scatter",
                                                      "all_to_all", "broadcast",  "barrier"};

constexpr const char* name_of(Collective collective) {
  return collective == Collective::kSend ? "send"
                                         : kCollectiveNames[static_cast<std::size_t>(collective)];
}

/// True if each rank has an equal block of the buffer, and so its size is a multiple of the ranks.
constexpr bool has_blocks(Collective collective) {
  return collective == Collective::kAllGather || collective == Collective::kReduceScatter ||
         collective == Collective::kAllToAll;
}

constexpr bool combines_elements(Collective collective) {
  return collective == Collective::kAllReduce || collective == Collective::kReduceScatter;
}

/// A barrier reduces one element.
constexpr bool is_all_reduce(Collective collective) {
  return collective == Collective::kAllReduce || collective == Collective::kBarrier;
}

/// What all the ranks of a communicator ask of their library.
struct CollectiveCall {
  Collective collective = Collective::kAllReduce;
  /// The whole buffer, as nccl-tests counts it.
  Bytes bytes = 0;
  /// For an all-to-all whose blocks differ: the share of each rank's buffer that goes to rank n.
  std::shared_ptr<const std::vector<double>> block_shares{};
  /// Those blocks go back instead: rank n sends its share of the buffer to every rank.
  bool is_return = false;

  /// The buffer, rounded down to whole elements in equal blocks, with at least one in each.
  std::int64_t elements(Bytes element_bytes, Rank ranks) const {
    const std::int64_t blocks = has_blocks(collective) ? ranks : 1;
    return std::max<std::int64_t>(1, bytes / element_bytes / blocks) * blocks;
  }

  /// Only if it has `block_shares`.
  double share_between(Rank sender, Rank receiver) const {
    return (*block_shares)[is_return ? sender : receiver];
  }
};

/// Which ranks share a server, in whatever order they are listed.
struct ServerLayout {
  struct Place {
    Rank server = 0;
    Rank gpu = 0;  ///< among the ranks of that server
  };

  std::vector<std::vector<Rank>> ranks_by_server;
  std::vector<Place> places;  ///< by rank
  Rank widest = 1;
};

/// A group of ranks that call collectives together.
struct Communicator {
  std::size_t id = 0;         ///< a job numbers them from 0
  std::vector<HostId> hosts;  ///< by rank
  ServerLayout layout{};
  /// If it lies in one server, the job would have it use NVLink in the quickest way.
  bool may_stay_local = false;

  Rank ranks() const { return static_cast<Rank>(hosts.size()); }
};

}  // namespace weft
