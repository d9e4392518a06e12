#pragma once

#include <map>

#include <weft/traffic/collective_library.hpp>

#include "oracle.hpp"

namespace weft {

/// Runs one call of the library `none`. It performs a plan's actions as their messages arrive, and
/// adds no time of its own.
class BareRun final : public CollectiveRun {
 public:
  /// Under `sharp`, each rail has an aggregation tree.
  BareRun(Setup setup, const CollectiveShape& shape);

  void begin(Rank rank) override { advance(rank, 0); }
  void on_sent(Rank sender, const Message& message) override;
  void on_received(Rank receiver, const Message& message) override;
  bool uses_trees() const override { return shape().algorithm == Algorithm::kSharp; }

 private:
  struct Slice {
    CollectivePlan::Cursor cursor{};
    std::int64_t unsent = 0;
    /// In an all-to-all, the peers in other servers to which the slice is being sent now.
    std::int64_t peers_sent_to = 0;
    Oracle::Buffer buffer{};
  };

  struct RankState {
    std::map<std::int64_t, Slice> slices;  ///< those in progress
    std::int64_t next_slice = 0;
    std::int64_t next_aggregate = 0;  ///< an aggregation tree takes the slices in order
    std::int64_t aggregating = 0;
    Bytes checked_bytes = 0;
    std::uint64_t digest = 0;
    /// Messages that have arrived before the rank needs them, by slice and label.
    std::map<std::uint64_t, std::shared_ptr<MessageData>> landed;
  };

  const CollectiveShape& shape() const { return plan_.shape(); }
  static std::int64_t slice_of(const Message& message);
  Message envelope_of(Rank rank, std::int64_t slice, const Action& action) const;
  bool is_flow(const Message& message) const;
  void advance(Rank rank, std::int64_t slice);
  void work_on(Rank rank, std::int64_t slice);
  bool perform(Rank rank, std::int64_t slice, Slice& state, const Action& action);
  void post(Rank rank, std::int64_t slice, const Slice& state, const Action& action);
  void count_sent(Rank sender, const Message& message);
  void conclude(Rank rank);

  CollectivePlan plan_;
  std::optional<Oracle> oracle_;
  std::vector<RankState> ranks_;
};

}  // namespace weft
