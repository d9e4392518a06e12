#pragma once

#include <cstdint>
#include <optional>

#include <weft/traffic/collective.hpp>

namespace weft {

/// A range of elements in a buffer.
struct Span {
  std::int64_t first = 0;
  std::int64_t count = 0;

  /// Divides the span into `blocks` nearly equal blocks, and returns those from `from` up to, but
  /// not including, `to`.
  Span cut(Rank from, Rank to, Rank blocks) const {
    const auto edge = [&](Rank block) {
      return static_cast<std::int64_t>(static_cast<__int128_t>(count) * block / blocks);
    };
    return {first + edge(from), edge(to) - edge(from)};
  }
  Span block(Rank index, Rank blocks) const { return cut(index, index + 1, blocks); }
};

/// One step of a rank in a phase. An action with an empty span does nothing.
struct Action {
  enum class Kind : std::uint8_t {
    kSend,
    kReduce,     ///< waits for a message, and combines it into the span
    kCopy,       ///< waits for a message, and puts it in the span
    kAggregate,  ///< sends the span up an aggregation tree, and waits for the result
    kMulticast,  ///< sends the span to all the other ranks of its phase
  };

  Kind kind = Kind::kSend;
  Span span{};
  Rank peer = 0;  ///< the receiver of a send
  /// Pairs a send with its receive. A label is less than the number of ranks, and no rank receives
  /// the same label twice in a phase.
  std::int64_t label = 0;

  bool sends() const { return kind == Kind::kSend || kind == Kind::kMulticast; }
  bool posts() const { return sends() || (kind == Kind::kAggregate && span.count > 0); }
};

/// What one rank knows when it computes its actions in a phase.
struct RankView {
  Rank ranks = 0;
  Rank me = 0;
  Span span{};
  bool takes_second_tree = false;
  const ServerLayout* servers = nullptr;  ///< set only if the phase is among all the ranks
  std::int64_t sends_ahead = 1;  ///< how many sends an all-to-all may make before its first receive
  const CollectiveCall* uneven = nullptr;  ///< set for an all-to-all that has `block_shares`
};

/// A phase is one pattern of messages, such as a ring's all-gather. The function returns a rank's
/// n-th action, or nothing once the rank has no more. Actions are computed and never stored, so a
/// collective's memory grows only with its ranks. After a reduce-scatter, and before an all-gather,
/// rank n holds block n.
using Phase = std::optional<Action> (*)(const RankView& view, std::int64_t index);

/// How a phase's messages follow each other. The flow level uses this instead of running them.
struct PhaseOutline {
  double hops = 1;           ///< on the phase's longest path
  double sends_per_hop = 1;  ///< the sends that a rank makes, or waits for, together
  /// True if a rank sends in every hop. Its link can then carry other slices while one slice is on
  /// its way.
  bool reuses_links = false;
  /// True if all of a rank's sends go to one peer, and together hold every block but one.
  bool is_ring = false;
};

/// The outline of any phase except `shift_exchange`.
PhaseOutline outline_of(Phase phase, const RankView& view);

namespace phases {

std::optional<Action> ring_reduce_scatter(const RankView& view, std::int64_t index);
std::optional<Action> ring_all_gather(const RankView& view, std::int64_t index);
/// Passes the data from rank 0 along a chain of all the ranks.
std::optional<Action> chain_broadcast(const RankView& view, std::int64_t index);

/// In these two, every rank sends to many others at once, as it can through an NVSwitch.
std::optional<Action> direct_reduce_scatter(const RankView& view, std::int64_t index);
std::optional<Action> direct_all_gather(const RankView& view, std::int64_t index);

/// An all-to-all. A rank sends to the ranks of the following servers in turn, and meanwhile to the
/// ranks of its own server. Data from rank n goes to block n of a second span, which follows the
/// view's span.
std::optional<Action> shift_exchange(const RankView& view, std::int64_t index);

/// These two use one of two binary trees. No rank has children in both trees.
std::optional<Action> tree_all_reduce(const RankView& view, std::int64_t index);
std::optional<Action> tree_broadcast(const RankView& view, std::int64_t index);

// `halve`, `redouble` and `exchange_whole` need a number of ranks that is a power of two. Each rank
// beyond that number lets a neighbour act for it. It first hands its buffer or its block over to
// the neighbour, and later gets the result handed back.
std::optional<Action> halve(const RankView& view, std::int64_t index);
std::optional<Action> redouble(const RankView& view, std::int64_t index);
std::optional<Action> exchange_whole(const RankView& view, std::int64_t index);
std::optional<Action> hand_over_buffer(const RankView& view, std::int64_t index);
std::optional<Action> hand_over_block(const RankView& view, std::int64_t index);
std::optional<Action> hand_back_buffer(const RankView& view, std::int64_t index);
std::optional<Action> hand_back_block(const RankView& view, std::int64_t index);

std::optional<Action> multicast_all_gather(const RankView& view, std::int64_t index);
/// Sends the data from rank 0 to all other ranks.
std::optional<Action> multicast_broadcast(const RankView& view, std::int64_t index);

/// Reduces the span in an aggregation tree.
std::optional<Action> aggregate(const RankView& view, std::int64_t index);

}  // namespace phases

/// The base-2 logarithm, rounded down. `count` must be at least 1.
constexpr int log2_of(std::int64_t count) { return 63 - __builtin_clzll(count); }

}  // namespace weft
