#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include <weft/base/message.hpp>

namespace weft {

/// The number of a participant in a job or a communicator, counted from 0.
using Rank = std::int64_t;

/// The operations that the ranks of a communicator can call together.
enum class Collective : std::uint8_t {
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kAllToAll,
  kBroadcast,  ///< from rank 0
  kBarrier,
  kSend,  ///< from rank 0 to rank 1, in a communicator of those two
};

/// The names of the collectives that are also values of `traffic.NAME.pattern`, in the enum's
/// order.
constexpr std::array<const char*, 6> kCollectiveNames{"all_reduce", "all_gather", "reduce_scatter",
                                                      "all_to_all", "broadcast",  "barrier"};

/// The collective's name, such as "all_reduce".
constexpr const char* name_of(Collective collective) {
  return collective == Collective::kSend ? "send"
                                         : kCollectiveNames[static_cast<std::size_t>(collective)];
}

/// True if each rank has an equal block of the buffer. The number of elements is then a multiple of
/// the number of ranks.
constexpr bool has_blocks(Collective collective) {
  return collective == Collective::kAllGather || collective == Collective::kReduceScatter ||
         collective == Collective::kAllToAll;
}

/// True if the collective combines the ranks' elements with an operator.
constexpr bool combines_elements(Collective collective) {
  return collective == Collective::kAllReduce || collective == Collective::kReduceScatter;
}

/// True for an all-reduce, and for a barrier, which is an all-reduce of one element.
constexpr bool is_all_reduce(Collective collective) {
  return collective == Collective::kAllReduce || collective == Collective::kBarrier;
}

/// One call of a collective, as every rank of a communicator makes it to the library.
struct CollectiveCall {
  Collective collective = Collective::kAllReduce;
  /// The size of the whole buffer, as nccl-tests counts it.
  Bytes bytes = 0;
  /// Set only for an all-to-all whose blocks differ in size. Entry n is the share of each rank's
  /// buffer that goes to rank n.
  std::shared_ptr<const std::vector<double>> block_shares{};
  /// Reverses the direction of those blocks: rank n then sends share n of the buffer to every rank.
  bool is_return = false;

  /// The number of elements in the buffer. It is rounded down so that the blocks are equal, but
  /// each block has at least one element.
  std::int64_t elements(Bytes element_bytes, Rank ranks) const {
    const std::int64_t blocks = has_blocks(collective) ? ranks : 1;
    return std::max<std::int64_t>(1, bytes / element_bytes / blocks) * blocks;
  }

  /// The share of the buffer that one rank sends to another. The call must have `block_shares`.
  double share_between(Rank sender, Rank receiver) const {
    return (*block_shares)[is_return ? sender : receiver];
  }
};

/// Says which ranks share a server. The ranks of one server need not be consecutive.
struct ServerLayout {
  /// Where one rank is.
  struct Place {
    Rank server = 0;
    Rank gpu = 0;  ///< the rank's index among the ranks of that server
  };

  std::vector<std::vector<Rank>> ranks_by_server;
  std::vector<Place> places;  ///< by rank
  /// The maximum number of ranks in one server.
  Rank widest = 1;
};

/// A group of ranks that call collectives together.
struct Communicator {
  std::size_t id = 0;         ///< a job numbers its communicators from 0
  std::vector<HostId> hosts;  ///< by rank
  ServerLayout layout{};
  /// If true, and all the ranks are in one server, the library should use NVLink in the quickest
  /// way.
  bool may_stay_local = false;

  Rank ranks() const { return static_cast<Rank>(hosts.size()); }
};

}  // namespace weft
