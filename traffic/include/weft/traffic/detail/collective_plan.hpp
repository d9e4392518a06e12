#pragma once

#include <array>
#include <functional>
#include <vector>

#include <weft/base/units.hpp>
#include <weft/traffic/detail/phases.hpp>

namespace weft {

/// The algorithms of the library `none`.
enum class Algorithm : std::uint8_t {
  kRing,
  kTree,
  kHalvingDoubling,
  kRecursiveDoubling,
  kSharp,
  kMulticast
};
constexpr std::array<const char*, 6> kAlgorithmNames{
    "ring", "tree", "halving_doubling", "recursive_doubling", "sharp", "multicast"};

constexpr const char* name_of(Algorithm algorithm) {
  return kAlgorithmNames[static_cast<std::size_t>(algorithm)];
}

constexpr bool may_be_hierarchical(Collective collective) {
  return collective != Collective::kAllToAll && collective != Collective::kBroadcast;
}

bool can_do(Algorithm algorithm, Collective collective);

/// What one call of a collective is to do, and how.
struct CollectiveShape {
  Collective collective = Collective::kAllReduce;
  Algorithm algorithm = Algorithm::kRing;
  Rank ranks = 2;
  /// The first rank of each run of consecutive ranks in one server, followed by `ranks`. The list
  /// must outlive the plan.
  const std::vector<Rank>* server_starts = nullptr;
  /// For a hierarchical collective, the number of ranks that every server has. Otherwise 1.
  Rank rails = 1;
  std::int64_t elements = 1;
  Bytes element_bytes = 1;
  Bytes chunk_bytes = 1;
  std::int64_t channels = 1;
  const ServerLayout* servers = nullptr;   ///< must outlive the plan
  std::optional<CollectiveCall> uneven{};  ///< set for an all-to-all that has `block_shares`
  /// Under `multicast`, the multicast group of rail 0. The groups of the other rails follow it.
  HostId first_group = 0;

  bool is_hierarchical() const { return rails > 1; }
};

/// Cuts a collective's buffer into slices, and gives each rank's actions on each slice. Every slice
/// is a small collective of its own, so several slices in progress at once make a pipeline.
///
/// A hierarchical collective has three parts. It reduce-scatters inside each server. It then runs
/// its algorithm on each block, among the ranks of one rail. Last, it all-gathers inside each
/// server.
class CollectivePlan {
 public:
  /// How far a rank has come in a slice.
  struct Cursor {
    std::size_t stage = 0;
    std::int64_t index = 0;
  };

  /// One or more sends of a stage that go to the same peer, or an operand of an aggregation tree.
  struct Sends {
    std::size_t stage;
    Action first;
    std::int64_t elements;  ///< the total of those sends
  };

  static constexpr int kSliceBits = 24;
  static constexpr int kLabelBits = 21;

  /// The algorithm must be able to do the collective.
  explicit CollectivePlan(const CollectiveShape& shape);

  const CollectiveShape& shape() const { return shape_; }
  std::int64_t slices() const { return divide_up(shape_.elements, slice_elements_); }
  Span span_of(std::int64_t slice) const;
  /// How many slices a rank needs in progress to keep its links busy.
  std::int64_t slices_in_flight() const;
  /// To how many peers in other servers an all-to-all sends a slice at one time.
  std::int64_t sends_ahead() const { return sends_ahead_; }

  /// Returns the action at the cursor, or nothing at the end. The cursor moves on to a later stage
  /// if its own stage is over. An action's label is unique within the slice. Actions with an empty
  /// span are skipped, except those of kind kAggregate.
  std::optional<Action> action(Rank rank, std::int64_t slice, Cursor& cursor) const;

  /// Visits a rank's sends in one slice. It visits all of a ring's sends together, so its time does
  /// not grow with the size of the ring.
  void for_each_send(Rank rank, std::int64_t slice,
                     const std::function<void(const Sends&)>& visit) const;
  std::size_t stage_count() const { return stages_.size(); }
  PhaseOutline outline_of(std::size_t stage) const {
    return weft::outline_of(stages_[stage].phase, view_of(0, 0, stages_[stage].level));
  }
  /// True if the rings are rotated, so that each channel's ring leaves a server by a different
  /// adapter.
  bool turns_rings() const { return turns_rings_; }

  /// The block of a slice that a rank contributes to an all-gather, or holds after a
  /// reduce-scatter.
  Rank home_of(Rank rank, std::int64_t slice) const;

 private:
  enum class Level : std::uint8_t { kAll, kServer, kRail };

  struct Stage {
    Phase phase;
    Level level;
  };

  RankView view_of(Rank rank, std::int64_t slice, Level level) const;
  Rank rank_at(Rank place, Rank rank, std::int64_t slice, Level level) const;
  Rank turned(Rank rank, std::int64_t slice, int direction) const;
  Rank network_ranks() const { return shape_.ranks / shape_.rails; }
  void choose_slices();

  CollectiveShape shape_;
  std::vector<Stage> stages_;
  bool turns_rings_;
  std::int64_t slice_elements_ = 1;
  std::int64_t sends_ahead_ = 1;
};

}  // namespace weft
