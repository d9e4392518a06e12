#pragma once

#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include <weft/base/thread_pool.hpp>
#include <weft/sim/meetings.hpp>
#include <weft/sim/post_office.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

/// The partitions of one simulation, which can run in parallel. Each partition has its own
/// scheduler, and partitions communicate only by mail.
///
/// Time advances in windows whose length is the lookahead. Every partition runs through a window
/// independently, on any thread, and reads its mail before the next window. The results equal those
/// of a single partition, provided that no mail takes effect sooner than one lookahead after it is
/// sent. Partition 0 always runs on the caller's thread. No other thread is working once a call has
/// returned.
class Partitions {
 public:
  /// Starts with only partition 0, which uses this scheduler.
  explicit Partitions(Scheduler& first) : members_(1, Member{&first}), meetings_(first) {}

  /// Creates the other partitions and the threads. Call it before any other function.
  void split(PartitionId count, Picoseconds lookahead_ps, int threads = 1);

  PartitionId count() const { return count_; }
  int threads() const { return threads_->threads(); }
  Scheduler& scheduler(PartitionId partition) const { return *members_[partition].scheduler; }

  /// An extra partition, with no devices, for actors that serve the whole run. It runs through each
  /// window before the other partitions, so the mail that it sends needs no latency. If there is
  /// only one partition, that partition is also the coordinator.
  PartitionId coordinator() const { return static_cast<PartitionId>(members_.size() - 1); }

  /// Starts a piece of mail for a reader in another partition. The caller then puts the contents
  /// into the returned mailbox.
  Mailbox& mail(PartitionId from, PartitionId to, MailReader& reader) {
    if (!is_running_) scheduler(0).keeper_.wake_for(scheduler(0).now());
    return post_.mail(from, to, reader);
  }

  /// Makes a window end at this time, so that all mail sent before this time has been delivered by
  /// then.
  void add_barrier(Picoseconds time) { barriers_ps_.insert(time); }
  /// Registers a function to call after each window and before each meeting, once the coordinator
  /// has read its mail.
  void at_barriers(std::function<void()> call) { barrier_calls_.push_back(std::move(call)); }

  /// Schedules a meeting: `call` runs on the caller's thread, with every partition stopped at
  /// `time`. The call may therefore act directly on any host, though not on a switch. Meetings that
  /// are due together are held in order of rank. Any thread may schedule a meeting, provided that
  /// `can_meet_at(time)` is true.
  ///
  /// A window that has a meeting runs in unison: one thread advances the hosts of all partitions
  /// through the window together, one instant at a time. The switches then run as usual.
  void meet(Picoseconds time, MeetingTime when, std::uint64_t rank, std::function<void()> call);
  /// True if no partition can have run past this time. That always holds for a time at least one
  /// lookahead ahead, and for any time during unison.
  bool can_meet_at(Picoseconds time) const {
    return count_ == 1 || is_in_unison_ || !is_window_open_ || time >= window_end_ps_;
  }
  /// Registers a test that is called before each window, with the window's end. If the test returns
  /// true, the window runs in unison.
  void keep_unison_while(std::function<bool(Picoseconds)> is_needed) {
    unison_needs_.push_back(std::move(is_needed));
  }

  /// The next time at which any partition has work to do.
  Picoseconds next_event_time() const;
  /// The earliest time for which the coordinator can still be given an event.
  Picoseconds earliest_open_time() const { return std::max(scheduler(0).now(), window_end_ps_); }
  /// For use by a MailReader: the reader's partition has run every event before this time.
  Picoseconds earliest_mail_time() const { return closed_until_ps_; }
  /// The number of pending events.
  std::size_t event_count() const;

  /// Runs every event before `end_ps`. Partitions other than 0 may run on as far as `horizon_ps`;
  /// the window then stays open until partition 0 has reached the window's end. If several events
  /// throw, the earliest event's exception is rethrown.
  void run_until(Picoseconds end_ps, Picoseconds horizon_ps = 0);
  bool has_open_window() const { return is_window_open_; }

  /// Runs other work on the partitions' threads, as ThreadPool::run does. Call it only between
  /// events.
  void share_out(std::size_t tasks, const std::function<void(std::size_t)>& work);
  /// The wall-clock time spent on work that threads can share.
  std::chrono::duration<double> parallel_time() const { return parallel_time_; }

 private:
  struct alignas(kCacheLineBytes) Member {
    Scheduler* scheduler;
    Picoseconds next_ps = kNever;
    std::exception_ptr error{};
  };

  void run_windows(Picoseconds end_ps, Picoseconds horizon_ps);
  Picoseconds next_window_start() const;
  bool has_mail() const;
  bool needs_unison(Picoseconds end_ps) const;
  void run_in_unison(Picoseconds end_ps);
  void run_round(Picoseconds end_ps, Picoseconds first_end_ps);
  void run_member(PartitionId partition, Picoseconds end_ps);
  void throw_earliest_error();
  void close_window();
  void update_coordinator();

  PartitionId count_ = 1;
  bool is_running_ = false;
  bool is_window_open_ = false;
  bool is_in_unison_ = false;
  Picoseconds lookahead_ps_ = 0;
  Picoseconds window_end_ps_ = 0;  ///< the end of the latest window
  Picoseconds closed_until_ps_ = 0;
  std::vector<Member> members_;
  std::deque<Scheduler> owned_;
  PostOffice post_;
  Meetings meetings_;
  std::vector<std::function<bool(Picoseconds)>> unison_needs_;
  std::set<Picoseconds> barriers_ps_;
  std::vector<std::function<void()>> barrier_calls_;
  std::chrono::steady_clock::duration parallel_time_{};
  std::optional<ThreadPool> threads_{1};
};

}  // namespace weft
