#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include <weft/traffic/source.hpp>

#include "oracle.hpp"

namespace weft {

/// What a job's collectives have done.
struct CollectiveTally {
  Bytes sent_bytes = 0;                          ///< payload, through the adapters
  std::unordered_map<HostId, Bytes> wire_bytes;  ///< with headers, by sender
  Bytes wrong_bytes = 0;
  std::uint64_t digest = 0;
};

/// What all of a job's collectives share. It outlives them.
struct CollectiveContext {
  Runtime* runtime = nullptr;
  Message prototype;
  Reduction reduction;
  HostId gpus_per_server = 1;
  std::function<Bytes(const Message&)> wire_bytes;
  TreeGrant grant{};
  CollectiveTally tally{};
};

/// One call of a collective, in progress: carries out a plan's actions as their messages come.
class CollectiveRun {
 public:
  /// The top bits of its messages' tags.
  using Serial = std::uint32_t;
  static constexpr int kSerialBits = 64 - CollectivePlan::kSliceBits - CollectivePlan::kLabelBits;
  static Serial serial_of(const Message& message) {
    return static_cast<Serial>(message.tag >> (64 - kSerialBits));
  }

  /// `hosts` must outlive the run. Under `sharp`, each rail has a tree of the context's grant, from
  /// `first_tree` on. The inputs follow from `salt`.
  CollectiveRun(CollectiveContext& context, const CollectiveShape& shape,
                const std::vector<HostId>& hosts, std::size_t first_tree, Serial serial,
                std::uint64_t salt);
  CollectiveRun(const CollectiveRun&) = delete;
  CollectiveRun& operator=(const CollectiveRun&) = delete;

  /// `done` is called from an event of its own, once the rank has its result and has sent all that
  /// it owes.
  void enter(Rank rank, std::function<void()> done);

  /// Takes over from a run that cannot go on. Ranks that had finished take part again, unseen.
  void take_over(CollectiveRun& broken);

  void on_sent(Rank sender, const Message& message);
  void on_received(Rank receiver, const Message& message);

  const CollectiveShape& shape() const { return plan_.shape(); }
  bool is_over() const { return ranks_finished_ == shape().ranks; }

 private:
  struct Slice {
    CollectivePlan::Cursor cursor{};
    std::int64_t unsent = 0;
    Oracle::Buffer buffer{};
  };

  struct RankState {
    bool has_entered = false;
    std::function<void()> done;
    std::map<std::int64_t, Slice> slices;  ///< those in progress
    std::int64_t next_slice = 0;
    std::int64_t next_aggregate = 0;  ///< a tree takes the slices in order
    std::int64_t aggregating = 0;
    Bytes checked_bytes = 0;
    std::uint64_t digest = 0;
  };

  void advance(Rank rank, std::int64_t slice);
  void work_on(Rank rank, std::int64_t slice);
  bool perform(Rank rank, std::int64_t slice, Slice& state, const Action& action);
  void post(Rank rank, std::int64_t slice, const Slice& state, const Action& action);
  void count_sent(const Message& message);
  void finish(Rank rank);

  CollectiveContext& context_;
  CollectivePlan plan_;
  const std::vector<HostId>& hosts_;
  std::size_t first_tree_;
  Serial serial_;
  std::optional<Oracle> oracle_;
  std::vector<RankState> ranks_;
  /// Messages that have landed and that their receiver has not come to, by rank, slice and label.
  std::unordered_map<std::uint64_t, std::shared_ptr<MessageData>> landed_;
  Rank ranks_finished_ = 0;
};

}  // namespace weft
