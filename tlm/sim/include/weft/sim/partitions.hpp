#pragma once

#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include <weft/base/crew.hpp>
#include <weft/sim/meetings.hpp>
#include <weft/sim/post_office.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {

/// The partitions of one simulation. Each has a scheduler of its own, and they share only mail.
///
/// Time moves in windows of the lookahead. Every partition runs through a window by itself, on any
/// thread, and reads its mail before the next. So the results are those of one partition, provided
/// that nothing that is mailed takes effect sooner than the lookahead. Partition 0 always runs on
/// the caller's thread, and no other thread works once a call has returned.
class Partitions {
 public:
  /// There is at first only partition 0, with this scheduler.
  explicit Partitions(Scheduler& first) : members_(1, Member{&first}), meetings_(first) {}

  /// Must come before anything else.
  void split(PartitionId count, Picoseconds lookahead_ps, int threads = 1);

  PartitionId count() const { return count_; }
  int threads() const { return crew_->threads(); }
  Scheduler& scheduler(PartitionId partition) const { return *members_[partition].scheduler; }

  /// A further partition, with no devices, for whatever serves the whole run. It runs through each
  /// window before the others, so its own mail needs no latency. If there is only one partition, it
  /// is that one.
  PartitionId coordinator() const { return static_cast<PartitionId>(members_.size() - 1); }

  /// Starts a piece of mail for a reader in another partition. The caller then puts it in the box.
  Mailbox& mail(PartitionId from, PartitionId to, MailReader& reader) {
    if (!is_running_) scheduler(0).keeper_.wake_for(scheduler(0).now());
    return post_.mail(from, to, reader);
  }

  /// No window goes past this time, so all that was mailed before it is there when it comes.
  void add_barrier(Picoseconds time) { barriers_ps_.insert(time); }
  /// Has `call` made after each window and before each meeting, once the coordinator has read its
  /// mail.
  void at_barriers(std::function<void()> call) { barrier_calls_.push_back(std::move(call)); }

  /// Has `call` made on the caller's thread, with every partition at rest at this time. So it may
  /// act at once on any host, though not on a switch. Meetings that are due together are held in
  /// order of rank. It may be asked for from any thread, if it `can_meet_at` that time.
  ///
  /// A window that has a meeting runs in unison: one thread takes the hosts of all partitions
  /// through it, an instant at a time. The switches then run as usual.
  void meet(Picoseconds time, MeetingTime when, std::uint64_t rank, std::function<void()> call);
  /// Always true from a lookahead after the present, and for any time during unison.
  bool can_meet_at(Picoseconds time) const {
    return count_ == 1 || is_in_unison_ || !is_window_open_ || time >= window_end_ps_;
  }
  /// Before each window, `is_needed` gets the window's end, and says if it is to run in unison.
  void keep_unison_while(std::function<bool(Picoseconds)> is_needed) {
    unison_needs_.push_back(std::move(is_needed));
  }

  /// When something is next to be done.
  Picoseconds next_event_time() const;
  /// The earliest time for which the coordinator can still be given an event.
  Picoseconds earliest_open_time() const { return std::max(scheduler(0).now(), window_end_ps_); }
  /// For a reader of mail: its partition has run every event before this time.
  Picoseconds earliest_mail_time() const { return closed_until_ps_; }
  /// How many events wait.
  std::size_t event_count() const;

  /// Runs every event before `end_ps`. The partitions other than 0 may go on as far as
  /// `horizon_ps`, and the window then stays open until partition 0 has come to its end. If events
  /// throw, the earliest one's exception comes out.
  void run_until(Picoseconds end_ps, Picoseconds horizon_ps = 0);
  bool has_open_window() const { return is_window_open_; }

  /// Between events, lends the threads for other work: as Crew::run.
  void share_out(std::size_t tasks, const std::function<void(std::size_t)>& work);
  /// The elapsed time spent on work that threads can share.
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
  Picoseconds window_end_ps_ = 0;  ///< of the last one
  Picoseconds closed_until_ps_ = 0;
  std::vector<Member> members_;
  std::deque<Scheduler> owned_;
  PostOffice post_;
  Meetings meetings_;
  std::vector<std::function<bool(Picoseconds)>> unison_needs_;
  std::set<Picoseconds> barriers_ps_;
  std::vector<std::function<void()>> barrier_calls_;
  std::chrono::steady_clock::duration parallel_time_{};
  std::optional<Crew> crew_{1};
};

}  // namespace weft
