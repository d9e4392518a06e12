#pragma once

#include <atomic>
#include <functional>
#include <map>

#include <weft/traffic/source.hpp>

#include "oracle.hpp"

namespace weft {

/// What a job's collectives have done, on one host or on all.
struct CollectiveTally {
  Bytes sent_bytes = 0;  ///< payload, through the adapters
  Bytes wire_bytes = 0;  ///< with headers
  Bytes wrong_bytes = 0;
  std::uint64_t digest = 0;
};

/// What a job's collectives have on one host. Only that host's calls touch it.
struct CollectiveHost {
  HostId id = 0;
  HostRuntime* runtime = nullptr;
  CollectiveTally tally{};
};

/// What all of a job's collectives share. It outlives them, and changes only in meetings.
struct CollectiveContext {
  Runtime* runtime = nullptr;
  Message prototype;
  Reduction reduction;
  HostId gpus_per_server = 1;
  std::function<Bytes(const Message&)> wire_bytes;
  TreeGrant grant{};
};

/// One call of a collective, in progress: carries out a plan's actions as their messages come.
/// Calls for different ranks may be made on different threads at once, unless it verifies.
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
  CollectiveRun(const CollectiveContext& context, const CollectiveShape& shape,
                const std::vector<CollectiveHost*>& hosts, std::size_t first_tree, Serial serial,
                std::uint64_t salt);
  CollectiveRun(const CollectiveRun&) = delete;
  CollectiveRun& operator=(const CollectiveRun&) = delete;

  /// `done` is called later, once the rank has its result and has sent all that it owes.
  void enter(Rank rank, std::function<void()> done);

  /// Takes over from a run that cannot go on. Returns the ranks that had entered it, each of which
  /// must then `restart`. Those that had finished take part again, unseen.
  std::vector<Rank> take_over(CollectiveRun& broken);
  void restart(Rank rank) { advance(rank, 0); }

  void on_sent(Rank sender, const Message& message);
  void on_received(Rank receiver, const Message& message);

  const CollectiveShape& shape() const { return plan_.shape(); }
  bool is_over() const { return ranks_finished_ == shape().ranks; }
  /// True if some rank's `done` waits for a packet that has not yet left its adapter.
  bool awaits_unsent_packet() const { return unsent_flows_ > 0 && !has_unseen_ranks_; }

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
    /// Messages that have landed and that it has not come to, by slice and label.
    std::map<std::uint64_t, std::shared_ptr<MessageData>> landed;
  };

  Message envelope_of(Rank rank, const Action& action) const;
  bool is_flow(const Message& message) const;
  void advance(Rank rank, std::int64_t slice);
  void work_on(Rank rank, std::int64_t slice);
  bool perform(Rank rank, std::int64_t slice, Slice& state, const Action& action);
  void post(Rank rank, std::int64_t slice, const Slice& state, const Action& action);
  void count_sent(Rank sender, const Message& message);
  void finish(Rank rank);

  const CollectiveContext& context_;
  CollectivePlan plan_;
  const std::vector<CollectiveHost*>& hosts_;
  std::size_t first_tree_;
  Serial serial_;
  std::optional<Oracle> oracle_;
  std::vector<RankState> ranks_;
  bool has_unseen_ranks_ = false;
  std::atomic<Rank> ranks_finished_{0};
  /// Those that are posted. Rank 0's in the last slice count from the start, which spans the gaps
  /// between small messages.
  std::atomic<std::int64_t> unsent_flows_{0};
};

}  // namespace weft
