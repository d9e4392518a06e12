#pragma once

#include <deque>
#include <functional>
#include <set>
#include <vector>

#include <weft/sim/mailbox.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

using PartitionId = std::uint16_t;
constexpr PartitionId kMaxPartitions = 256;

/// The partitions of one simulation. Each has a scheduler of its own, and they share only mail.
///
/// Time moves in windows of the lookahead. Every partition runs through a window by itself, and
/// mail is delivered at the barrier that ends it. So the results are those of one partition,
/// provided that nothing that is mailed takes effect sooner than the lookahead.
class Partitions {
 public:
  /// Who is to read a piece of mail.
  using Address = std::uint32_t;

  /// There is at first only partition 0, with this scheduler.
  explicit Partitions(Scheduler& first) : schedulers_{&first} {}

  /// Must come before anything else.
  void split(PartitionId count, Picoseconds lookahead_ps);

  PartitionId count() const { return count_; }
  Scheduler& scheduler(PartitionId partition) const { return *schedulers_[partition]; }

  /// A further partition, with no devices, for whatever serves the whole run. It runs through each
  /// window before the others, so its own mail needs no latency. If there is only one partition, it
  /// is that one.
  PartitionId coordinator() const { return static_cast<PartitionId>(schedulers_.size() - 1); }

  /// `read` is called for each piece of mail to the address, and must take all of that piece.
  Address add_reader(std::function<void(Mailbox&)> read);
  /// Starts a piece of mail, which the caller then puts into the box.
  Mailbox& mail(PartitionId from, Address to);

  /// No window goes past this time, so all that was mailed before it is there when it comes.
  void add_barrier(Picoseconds time) { barriers_ps_.insert(time); }
  /// Has `call` made at each barrier, once the mail has been delivered.
  void at_barriers(std::function<void()> call) { barrier_calls_.push_back(std::move(call)); }

  Picoseconds next_event_time() const;
  /// Runs every event before `end_ps`.
  void run_until(Picoseconds end_ps);

 private:
  void run_window(Picoseconds end_ps);
  void deliver(Mailbox& outbox);

  PartitionId count_ = 1;
  Picoseconds lookahead_ps_ = 0;
  std::vector<Scheduler*> schedulers_;
  std::deque<Scheduler> owned_;
  std::vector<Mailbox> outboxes_;  ///< by sender
  std::vector<std::function<void(Mailbox&)>> readers_;
  std::set<Picoseconds> barriers_ps_;
  std::vector<std::function<void()>> barrier_calls_;
};

}  // namespace weft
