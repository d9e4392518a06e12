#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include <weft/sim/partitions.hpp>

namespace weft {

/// Carries control messages ("letters") of one type, within a partition or between partitions. The
/// timing is the same in both cases. A letter to another partition is serialized.
template <class Letter>
class Channel {
 public:
  using Handler = std::function<void(PartitionId, Letter&)>;

  /// `handle` is called for each letter in the receiving partition, at the letter's due time, in
  /// the given phase of that instant.
  Channel(Partitions& partitions, EventPhase phase, Handler handle)
      : partitions_(partitions), handle_(std::move(handle)) {
    for (PartitionId partition = 0; partition < partitions.count(); ++partition)
      inboxes_.emplace_back(*this, partition, phase);
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Sends a letter. Letters that are due at the same time are handled in order of rank, and then
  /// in the order of sending. For a run to repeat exactly, each rank must belong to one sender and
  /// must come from the plan.
  void send(PartitionId from, PartitionId to, Picoseconds due_ps, std::uint64_t rank,
            Letter letter) {
    if (from == to) return inboxes_[to].add(due_ps, rank, std::move(letter));
    partitions_.mail(from, to, inboxes_[to]).put(due_ps, rank, letter);
  }

  /// True if no letter is in flight. Call it only between windows.
  bool empty() const {
    return std::all_of(inboxes_.begin(), inboxes_.end(),
                       [](const Inbox& inbox) { return inbox.letters.empty(); });
  }

 private:
  struct Inbox final : Actor, MailReader {
    Inbox(Channel& its_channel, PartitionId its_partition, EventPhase phase)
        : channel(its_channel),
          partition(its_partition),
          scheduler(channel.partitions_.scheduler(partition)),
          actor(scheduler.add(*this, phase)) {}

    void add(Picoseconds due_ps, std::uint64_t rank, Letter letter) {
      letters.emplace(std::pair(due_ps, rank), std::move(letter));
      scheduler.schedule({due_ps, actor});
    }

    void read(Mailbox& mail) override {
      Picoseconds due_ps = 0;
      std::uint64_t rank = 0;
      Letter letter{};
      mail.take(due_ps, rank, letter);
      add(due_ps, rank, std::move(letter));
    }

    void on_events(Picoseconds now, const std::vector<Event>& /*events*/) override {
      while (!letters.empty() && letters.begin()->first.first <= now)
        channel.handle_(partition, letters.extract(letters.begin()).mapped());
    }

    Channel& channel;
    PartitionId partition;
    Scheduler& scheduler;
    ActorId actor;
    std::multimap<std::pair<Picoseconds, std::uint64_t>, Letter> letters;
  };

  Partitions& partitions_;
  Handler handle_;
  std::deque<Inbox> inboxes_;
};

}  // namespace weft
