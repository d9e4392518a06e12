#include <algorithm>
#include <cmath>

#include <weft/traffic/detail/phases.hpp>

#include "binary_tree.hpp"

namespace weft::phases {
namespace {

using Kind = Action::Kind;

constexpr Action kNothing{};

/// How many sends may go through an NVSwitch before the first receive.
constexpr std::int64_t kNvlinkSendsAhead = 72;

Rank around(const RankView& view, std::int64_t steps) {
  return ((view.me + steps) % view.ranks + view.ranks) % view.ranks;
}

Span block_of(const RankView& view, Rank rank) { return view.span.block(rank, view.ranks); }

// If a rank receives from each peer only once in a phase, the label is the sender's rank.
Action send(const RankView& view, Rank peer, Span span) {
  return {Kind::kSend, span, peer, view.me};
}
Action receive(Kind kind, Rank peer, Span span) { return {kind, span, peer, peer}; }

/// At each step, a rank passes on the block that it has just received. The first block that it
/// sends is `lag` blocks behind its own.
std::optional<Action> ring(const RankView& view, std::int64_t index, std::int64_t lag, Kind kind) {
  const std::int64_t step = index / 2;
  if (step == view.ranks - 1) return std::nullopt;
  if (index % 2 == 0)
    return Action{Kind::kSend, block_of(view, around(view, -step - lag)), around(view, 1), step};
  return Action{kind, block_of(view, around(view, -step - lag - 1)), 0, step};
}

/// Sends to the following ranks in turn, and receives from the preceding ranks. Sending to all
/// ranks at once would need memory in proportion to the square of their number.
template <class Make>
std::optional<Action> with_each_peer(const RankView& view, std::int64_t index,
                                     std::int64_t sends_ahead, Make make) {
  const bool is_send = index % 2 == 0;
  const std::int64_t shift = index / 2 + 1 - (is_send ? 0 : std::min(sends_ahead, view.ranks) - 1);
  if (shift >= view.ranks && !is_send) return std::nullopt;
  return shift < 1 || shift >= view.ranks ? kNothing
                                          : make(around(view, is_send ? shift : -shift), is_send);
}

/// Reduces the ranks to a number of members that is a power of two. To do so, the first ranks form
/// pairs, and the odd rank of each pair acts for both.
struct Members {
  explicit Members(const RankView& view)
      : rounds(log2_of(view.ranks)),
        pairs(view.ranks - (Rank{1} << rounds)),
        is_paired(view.me < 2 * pairs),
        stands_aside(is_paired && view.me % 2 == 0),
        me(is_paired ? view.me / 2 : view.me - pairs) {}

  Rank first_rank(Rank member) const { return member + std::min(member, pairs); }
  Rank acting_rank(Rank member) const { return first_rank(member + 1) - 1; }

  /// The blocks of the aligned run of `width` members that contains `member`.
  Span blocks(const RankView& view, Rank member, Rank width) const {
    const Rank first = member / width * width;
    return view.span.cut(first_rank(first), first_rank(first + width), view.ranks);
  }

  bool has_action(std::int64_t index) const { return !stands_aside && index < 2 * rounds; }

  std::int64_t rounds;
  Rank pairs;
  bool is_paired;
  bool stands_aside;
  Rank me;
};

// The transfer between the two ranks of a pair: to the acting rank, or with `is_back` from it.
std::optional<Action> hand(const RankView& view, std::int64_t index, bool is_back, bool is_block) {
  const Members members(view);
  if (index > 0 || !members.is_paired) return std::nullopt;
  const Span span = is_block ? block_of(view, view.me & ~Rank{1}) : view.span;
  if (members.stands_aside != is_back) return send(view, view.me ^ 1, span);
  return receive(is_back || is_block ? Kind::kCopy : Kind::kReduce, view.me ^ 1, span);
}

}  // namespace

std::optional<Action> ring_reduce_scatter(const RankView& view, std::int64_t index) {
  return ring(view, index, 1, Kind::kReduce);
}

std::optional<Action> ring_all_gather(const RankView& view, std::int64_t index) {
  return ring(view, index, 0, Kind::kCopy);
}

std::optional<Action> chain_broadcast(const RankView& view, std::int64_t index) {
  if (index == 0) return view.me == 0 ? kNothing : receive(Kind::kCopy, view.me - 1, view.span);
  if (index == 1 && view.me + 1 < view.ranks) return send(view, view.me + 1, view.span);
  return std::nullopt;
}

std::optional<Action> multicast_all_gather(const RankView& view, std::int64_t index) {
  if (index == view.ranks || view.ranks == 1) return std::nullopt;
  const Rank peer = around(view, index);
  return Action{index == 0 ? Kind::kMulticast : Kind::kCopy, block_of(view, peer), peer, peer};
}

std::optional<Action> multicast_broadcast(const RankView& view, std::int64_t index) {
  if (index > 0) return std::nullopt;
  return Action{view.me == 0 ? Kind::kMulticast : Kind::kCopy, view.span};
}

std::optional<Action> direct_reduce_scatter(const RankView& view, std::int64_t index) {
  return with_each_peer(view, index, kNvlinkSendsAhead, [&](Rank peer, bool is_send) {
    return is_send ? send(view, peer, block_of(view, peer))
                   : receive(Kind::kReduce, peer, block_of(view, view.me));
  });
}

std::optional<Action> direct_all_gather(const RankView& view, std::int64_t index) {
  return with_each_peer(view, index, kNvlinkSendsAhead, [&](Rank peer, bool is_send) {
    return is_send ? send(view, peer, block_of(view, view.me))
                   : receive(Kind::kCopy, peer, block_of(view, peer));
  });
}

/// The sends inside the server come first and their receives come last, so NVLink works while the
/// adapter does. In each step between servers, every rank's peer is the same number of servers and
/// of GPUs onwards. So no two ranks send to the same peer.
std::optional<Action> shift_exchange(const RankView& view, std::int64_t index) {
  const ServerLayout& layout = *view.servers;
  const ServerLayout::Place me = layout.places[view.me];
  const auto servers = static_cast<Rank>(layout.ranks_by_server.size());
  const auto exchange = [&](Rank server, Rank gpu, bool is_send) {
    const std::vector<Rank>& ranks = layout.ranks_by_server[server];
    if (gpu >= static_cast<Rank>(ranks.size())) return kNothing;
    const Rank peer = ranks[gpu];
    Span block = block_of(view, peer);
    if (!is_send) block.first += view.span.count;
    if (view.uneven != nullptr) {
      block.count = std::llround(
          static_cast<double>(view.span.count) *
          view.uneven->share_between(is_send ? view.me : peer, is_send ? peer : view.me));
    }
    return is_send ? send(view, peer, block) : receive(Kind::kCopy, peer, block);
  };

  const RankView inside{static_cast<Rank>(layout.ranks_by_server[me.server].size()), me.gpu};
  const std::int64_t opening = 2 * (std::min(kNvlinkSendsAhead, inside.ranks) - 1);
  const RankView steps{(servers - 1) * layout.widest + 1};
  const std::int64_t between = 2 * (steps.ranks + std::min(view.sends_ahead, steps.ranks) - 2);
  if (index < opening || index >= opening + between) {
    return with_each_peer(
        inside, index < opening ? index : index - between, kNvlinkSendsAhead,
        [&](Rank gpu, bool is_send) { return exchange(me.server, gpu, is_send); });
  }
  return with_each_peer(steps, index - opening, view.sends_ahead, [&](Rank peer, bool is_send) {
    const Rank step = (is_send ? peer : steps.ranks - peer) - 1;
    const int direction = is_send ? 1 : -1;
    return exchange(around({servers, me.server}, direction * (1 + step / layout.widest)),
                    around({layout.widest, me.gpu}, direction * step), is_send);
  });
}

/// A rank receives from its two children and sends to its parent. It then receives from its parent
/// and sends to its children.
std::optional<Action> tree_all_reduce(const RankView& view, std::int64_t index) {
  if (index == 6) return std::nullopt;
  const BinaryTree tree(view.ranks, view.me, view.takes_second_tree);
  const std::optional<Rank> peer = index / 2 == 1 ? tree.parent() : tree.child(index % 2 == 1);
  if (!peer) return kNothing;
  if (index == 2 || index > 3) return send(view, *peer, view.span);
  return receive(index == 3 ? Kind::kCopy : Kind::kReduce, *peer, view.span);
}

/// The trees hold every rank but rank 0, which sends to their roots.
std::optional<Action> tree_broadcast(const RankView& view, std::int64_t index) {
  if (index == (view.me == 0 ? 1 : 3)) return std::nullopt;
  const BinaryTree tree(view.ranks - 1, std::max<Rank>(0, view.me - 1), view.takes_second_tree);
  if (view.me == 0) return send(view, tree.root() + 1, view.span);
  if (index == 0) return receive(Kind::kCopy, tree.parent().value_or(-1) + 1, view.span);
  const std::optional<Rank> child = tree.child(index == 2);
  return child ? send(view, *child + 1, view.span) : kNothing;
}

std::optional<Action> halve(const RankView& view, std::int64_t index) {
  const Members members(view);
  if (!members.has_action(index)) return std::nullopt;
  const Rank width = Rank{1} << (members.rounds - 1 - index / 2);
  const Rank peer = members.acting_rank(members.me ^ width);
  return index % 2 == 0 ? send(view, peer, members.blocks(view, members.me ^ width, width))
                        : receive(Kind::kReduce, peer, members.blocks(view, members.me, width));
}

std::optional<Action> redouble(const RankView& view, std::int64_t index) {
  const Members members(view);
  if (!members.has_action(index)) return std::nullopt;
  const Rank width = Rank{1} << index / 2;
  const Rank peer = members.acting_rank(members.me ^ width);
  return index % 2 == 0
             ? send(view, peer, members.blocks(view, members.me, width))
             : receive(Kind::kCopy, peer, members.blocks(view, members.me ^ width, width));
}

std::optional<Action> exchange_whole(const RankView& view, std::int64_t index) {
  const Members members(view);
  if (!members.has_action(index)) return std::nullopt;
  const Rank peer = members.acting_rank(members.me ^ Rank{1} << index / 2);
  return index % 2 == 0 ? send(view, peer, view.span) : receive(Kind::kReduce, peer, view.span);
}

std::optional<Action> hand_over_buffer(const RankView& view, std::int64_t index) {
  return hand(view, index, false, false);
}

std::optional<Action> hand_over_block(const RankView& view, std::int64_t index) {
  return hand(view, index, false, true);
}

std::optional<Action> hand_back_buffer(const RankView& view, std::int64_t index) {
  return hand(view, index, true, false);
}

std::optional<Action> hand_back_block(const RankView& view, std::int64_t index) {
  return hand(view, index, true, true);
}

std::optional<Action> aggregate(const RankView& view, std::int64_t index) {
  if (index > 0 || view.ranks == 1) return std::nullopt;
  return Action{Kind::kAggregate, view.span, view.me};
}

}  // namespace weft::phases

namespace weft {

PhaseOutline outline_of(Phase phase, const RankView& view) {
  using namespace phases;
  const auto peers = static_cast<double>(view.ranks - 1);
  const double rounds = log2_of(view.ranks);
  if (phase == ring_reduce_scatter || phase == ring_all_gather) return {peers, 1, true, true};
  if (phase == chain_broadcast) return {peers};
  if (phase == direct_reduce_scatter || phase == direct_all_gather) return {1, peers};
  if (phase == tree_all_reduce) return {2 * rounds, 2};
  if (phase == tree_broadcast) return {rounds + 1, 2};
  if (phase == halve || phase == redouble || phase == exchange_whole) return {rounds, 1, true};
  return {};
}

}  // namespace weft
