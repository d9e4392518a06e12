#include <algorithm>

#include <weft/traffic/detail/collective_plan.hpp>

namespace weft {
namespace {

/// A buffer is spread over more channels only while its messages keep at least this size. Larger
/// messages are multiples of this size, so that their packets are full.
constexpr Bytes kPageBytes = 4096;
constexpr int kStageBits = 3;

/// An all-to-all keeps this many bytes in flight to other servers, to cover a round trip. The
/// bounds on the number of messages keep its memory linear in the ranks.
constexpr Bytes kExchangeWindowBytes = Bytes{512} * 1024;
constexpr std::int64_t kMinSendsAhead = 4;
constexpr std::int64_t kMaxSendsAhead = 16;

/// The phases of a collective. Returns none if the algorithm cannot do the collective.
std::vector<Phase> phases_of(Algorithm algorithm, Collective collective) {
  using namespace phases;
  using Phases = std::vector<Phase>;
  const bool is_ring = algorithm == Algorithm::kRing;
  const bool halves = algorithm == Algorithm::kHalvingDoubling;
  if (algorithm == Algorithm::kMulticast) {
    if (collective == Collective::kAllGather) return {multicast_all_gather};
    return collective == Collective::kBroadcast ? Phases{multicast_broadcast} : Phases{};
  }
  switch (collective) {
    case Collective::kAllGather:
      return is_ring  ? Phases{ring_all_gather}
             : halves ? Phases{hand_over_block, redouble, hand_back_buffer}
                      : Phases{};
    case Collective::kReduceScatter:
      return is_ring  ? Phases{ring_reduce_scatter}
             : halves ? Phases{hand_over_buffer, halve, hand_back_block}
                      : Phases{};
    case Collective::kAllToAll:
      return is_ring ? Phases{shift_exchange} : Phases{};
    case Collective::kBroadcast:
      return is_ring                         ? Phases{chain_broadcast}
             : algorithm == Algorithm::kTree ? Phases{tree_broadcast}
                                             : Phases{};
    default:
      break;
  }
  switch (algorithm) {
    case Algorithm::kRing:
      return {ring_reduce_scatter, ring_all_gather};
    case Algorithm::kTree:
      return {tree_all_reduce};
    case Algorithm::kHalvingDoubling:
      return {hand_over_buffer, halve, redouble, hand_back_buffer};
    case Algorithm::kRecursiveDoubling:
      return {hand_over_buffer, exchange_whole, hand_back_buffer};
    default:
      return {aggregate};
  }
}

}  // namespace

bool can_do(Algorithm algorithm, Collective collective) {
  return !phases_of(algorithm, collective).empty();
}

CollectivePlan::CollectivePlan(const CollectiveShape& shape)
    : shape_(shape),
      turns_rings_(shape.algorithm == Algorithm::kRing && !shape.is_hierarchical() &&
                   shape.collective != Collective::kAllToAll &&
                   static_cast<Rank>(shape.server_starts->size()) <= shape.ranks) {
  if (shape.is_hierarchical() && shape.collective != Collective::kAllGather)
    stages_.push_back({phases::direct_reduce_scatter, Level::kServer});
  for (const Phase phase : phases_of(shape.algorithm, shape.collective))
    stages_.push_back({phase, shape.is_hierarchical() ? Level::kRail : Level::kAll});
  if (shape.is_hierarchical() && shape.collective != Collective::kReduceScatter)
    stages_.push_back({phases::direct_all_gather, Level::kServer});
  choose_slices();
}

Span CollectivePlan::span_of(std::int64_t slice) const {
  return {0, std::min(slice_elements_, shape_.elements - slice * slice_elements_)};
}

std::int64_t CollectivePlan::slices_in_flight() const {
  const int tree_hops = shape_.algorithm == Algorithm::kTree ? 2 * log2_of(network_ranks()) : 0;
  // A rank's place in one channel's chain can differ from its place in another's by up to two
  // servers' ranks.
  const std::int64_t chain_hops =
      turns_rings_ && shape_.collective == Collective::kBroadcast ? 2 * shape_.servers->widest : 0;
  return shape_.channels * (static_cast<std::int64_t>(stages_.size()) + 3 + tree_hops + chain_hops);
}

std::optional<Action> CollectivePlan::action(Rank rank, std::int64_t slice, Cursor& cursor) const {
  for (; cursor.stage < stages_.size(); cursor = {cursor.stage + 1, 0}) {
    const auto [phase, level] = stages_[cursor.stage];
    const RankView view = view_of(rank, slice, level);
    for (; auto action = phase(view, cursor.index); ++cursor.index) {
      if (action->span.count == 0 && action->kind != Action::Kind::kAggregate) continue;
      action->peer = rank_at(action->peer, rank, slice, level);
      action->label = action->label << kStageBits | static_cast<std::int64_t>(cursor.stage);
      return action;
    }
  }
  return std::nullopt;
}

/// In a ring, a rank sends every block except the block that it receives last.
void CollectivePlan::for_each_send(Rank rank, std::int64_t slice,
                                   const std::function<void(const Sends&)>& visit) const {
  for (Cursor cursor; const auto next = action(rank, slice, cursor); ++cursor.index) {
    if (!next->posts()) continue;
    const auto [phase, level] = stages_[cursor.stage];
    const RankView view = view_of(rank, slice, level);
    if (!weft::outline_of(phase, view).is_ring) {
      visit({cursor.stage, *next, next->span.count});
      continue;
    }
    cursor.index = 2 * (view.ranks - 1) - 1;
    visit({cursor.stage, *next, view.span.count - phase(view, cursor.index)->span.count});
  }
}

Rank CollectivePlan::home_of(Rank rank, std::int64_t slice) const {
  if (!shape_.is_hierarchical()) return view_of(rank, slice, Level::kAll).me;
  return rank % shape_.rails * network_ranks() + rank / shape_.rails;
}

RankView CollectivePlan::view_of(Rank rank, std::int64_t slice, Level level) const {
  const Rank rails = shape_.rails;
  const Span span = span_of(slice);
  if (level == Level::kServer) return {rails, rank % rails, span};
  if (level == Level::kRail)
    return {network_ranks(), rank / rails, span.block(rank % rails, rails), slice % 2 == 1};
  const Rank place = (turned(rank, slice, 1) - turned(0, slice, 1) + shape_.ranks) % shape_.ranks;
  return {shape_.ranks,
          place,
          span,
          slice % 2 == 1,
          shape_.servers,
          sends_ahead_,
          shape_.uneven ? &*shape_.uneven : nullptr};
}

Rank CollectivePlan::rank_at(Rank place, Rank rank, std::int64_t slice, Level level) const {
  const Rank rails = shape_.rails;
  if (level == Level::kServer) return rank - rank % rails + place;
  if (level == Level::kRail) return place * rails + rank % rails;
  return turned((place + turned(0, slice, 1)) % shape_.ranks, slice, -1);
}

/// With `direction` 1, returns a rank's place in a ring. With -1, returns the rank at a place.
///
/// A ring passes the ranks of each server in order, but rotated. The rotation makes the ring enter
/// a server on the rail by which it left the previous server. It also makes each channel leave by a
/// different adapter.
Rank CollectivePlan::turned(Rank rank, std::int64_t slice, int direction) const {
  if (!turns_rings_) return rank;
  const std::vector<Rank>& starts = *shape_.server_starts;
  const auto server = std::upper_bound(starts.begin(), starts.end(), rank) - starts.begin() - 1;
  const Rank width = starts[server + 1] - starts[server];
  const Rank turn = direction * ((server + slice % shape_.channels) % width);
  return starts[server] + (rank - starts[server] + width + turn) % width;
}

void CollectivePlan::choose_slices() {
  const bool sends_blocks =
      shape_.collective != Collective::kBroadcast &&
      (shape_.algorithm == Algorithm::kRing || shape_.algorithm == Algorithm::kHalvingDoubling ||
       shape_.algorithm == Algorithm::kMulticast);
  const std::int64_t blocks = shape_.ranks / (sends_blocks ? 1 : network_ranks());
  const std::int64_t block_elements = divide_up(shape_.elements, blocks);
  const std::int64_t chunk = std::max<Bytes>(1, shape_.chunk_bytes / shape_.element_bytes);
  const std::int64_t page = kPageBytes / shape_.element_bytes;

  // An all-to-all has many peers to keep its link busy, so it does not cut a chunk any smaller.
  const std::int64_t chunks = divide_up(block_elements, chunk);
  const std::int64_t slices =
      shape_.collective == Collective::kAllToAll
          ? chunks
          : std::max(chunks, std::min(divide_up(chunks, shape_.channels) * shape_.channels,
                                      block_elements / page));
  std::int64_t message = divide_up(block_elements, slices);
  if (message > page) message = std::min(chunk, divide_up(message, page) * page);
  slice_elements_ = message * blocks;
  sends_ahead_ = std::clamp(kExchangeWindowBytes / (message * shape_.element_bytes), kMinSendsAhead,
                            kMaxSendsAhead);
}

}  // namespace weft
