#include <algorithm>
#include <stdexcept>
#include <utility>

#include <weft/sim/partitions.hpp>

namespace weft {

void Partitions::split(PartitionId count, Picoseconds lookahead_ps, int threads) {
  if (count == 1) return;
  if (count == 0 || count > kMaxPartitions || lookahead_ps <= 0)
    throw std::invalid_argument("partitions need a lookahead, and a count within their limit");
  count_ = count;
  lookahead_ps_ = lookahead_ps;
  while (members_.size() <= count) members_.push_back({&owned_.emplace_back(scheduler(0).keeper_)});
  post_ = PostOffice(members_.size());
  threads_.emplace(std::min<int>(threads, count));
}

void Partitions::meet(Picoseconds time, MeetingTime when, std::uint64_t rank,
                      std::function<void()> call) {
  if (!can_meet_at(time)) throw std::logic_error("partitions may have run past a meeting");
  const Event place = meetings_.add(time, when, rank, std::move(call));
  if (count_ == 1) return scheduler(0).schedule(place);
  if (!is_running_) scheduler(0).keeper_.wake_for(time);
}

Picoseconds Partitions::next_event_time() const {
  Picoseconds time = scheduler(0).next_event_time();
  if (count_ == 1) return time;
  if (is_window_open_) return std::min(time, window_end_ps_);
  time = std::min(time, meetings_.next().time());
  for (const Scheduler& each : owned_) time = std::min(time, each.next_event_time());
  return has_mail() ? scheduler(0).now() : time;
}

std::size_t Partitions::event_count() const {
  std::size_t count = count_ == 1 ? 0 : meetings_.size();
  for (const Member& member : members_) count += member.scheduler->event_count();
  return count;
}

void Partitions::run_until(Picoseconds end_ps, Picoseconds horizon_ps) {
  if (count_ == 1) return scheduler(0).run_until(end_ps);
  is_running_ = true;
  if (is_window_open_) scheduler(0).run_until(std::min(end_ps, window_end_ps_));
  if (!is_window_open_ || window_end_ps_ <= end_ps) {
    for (Member& member : members_) member.scheduler->take_time();
    run_windows(end_ps, std::max(end_ps, horizon_ps));
    for (Member& member : members_) member.scheduler->return_time();
  }
  is_running_ = false;
}

void Partitions::run_windows(Picoseconds end_ps, Picoseconds horizon_ps) {
  for (Member& member : members_) member.next_ps = member.scheduler->next_event_time();
  close_window();
  for (Picoseconds start_ps = 0; (start_ps = next_window_start()) < end_ps; close_window()) {
    const auto barrier = barriers_ps_.upper_bound(start_ps);
    window_end_ps_ = std::min({horizon_ps, (start_ps / lookahead_ps_ + 1) * lookahead_ps_,
                               barrier == barriers_ps_.end() ? kNever : *barrier});
    const bool is_in_unison = needs_unison(window_end_ps_);
    if (is_in_unison) window_end_ps_ = std::min(window_end_ps_, end_ps);
    is_window_open_ = true;
    scheduler(coordinator()).advance(window_end_ps_);
    if (is_in_unison) run_in_unison(window_end_ps_);
    run_round(window_end_ps_, std::min(window_end_ps_, end_ps));
    if (window_end_ps_ > end_ps) return;
  }
  if (has_mail()) run_round(0, 0);  // deliver it, so that an observer sees every frame in flight
}

/// Unread mail may be due at any time from the end of the last window.
Picoseconds Partitions::next_window_start() const {
  Picoseconds time = std::min(scheduler(coordinator()).next_event_time(), meetings_.next().time());
  for (PartitionId partition = 0; partition < count_; ++partition)
    time = std::min(time, members_[partition].next_ps);
  return has_mail() ? std::min(time, earliest_open_time()) : time;
}

bool Partitions::has_mail() const {
  for (PartitionId partition = 0; partition < count_; ++partition) {
    if (post_.has_new_mail(partition)) return true;
  }
  return false;
}

bool Partitions::needs_unison(Picoseconds end_ps) const {
  return meetings_.next().time() < end_ps ||
         std::any_of(unison_needs_.begin(), unison_needs_.end(),
                     [&](const auto& is_needed) { return is_needed(end_ps); });
}

void Partitions::run_in_unison(Picoseconds end_ps) {
  if (has_mail()) run_round(0, 0);
  is_in_unison_ = true;
  for (;;) {
    // Any event may ask for a late meeting at its own instant.
    Event limit = meetings_.next();
    for (PartitionId partition = 0; partition < count_; ++partition) {
      limit = std::min(limit, Event(scheduler(partition).next_instant(end_ps),
                                    first_actor_of(EventPhase::kLateMeetings)));
    }
    if (limit.time() >= end_ps) break;
    for (PartitionId partition = 0; partition < count_; ++partition)
      scheduler(partition).run_instant_before(limit);
    if (limit < meetings_.next()) continue;
    update_coordinator();
    meetings_.hold(limit);
  }
  is_in_unison_ = false;
  update_coordinator();
  for (Member& member : members_) member.next_ps = member.scheduler->next_event_time();
}

/// Partition 0 runs to `first_end_ps`, and the others to `end_ps`. Threads are used only if at
/// least two partitions have work.
void Partitions::run_round(Picoseconds end_ps, Picoseconds first_end_ps) {
  int busy = 0;
  for (PartitionId partition = 0; partition < count_ && busy < 2; ++partition)
    busy += members_[partition].next_ps < end_ps || post_.has_new_mail(partition) ? 1 : 0;
  post_.start_round();
  const std::array ends_ps{first_end_ps, end_ps};
  const auto work = [this, &ends_ps](std::size_t partition) {
    run_member(static_cast<PartitionId>(partition), ends_ps[partition == 0 ? 0 : 1]);
  };
  if (busy < 2) {
    for (PartitionId partition = 0; partition < count_; ++partition) work(partition);
  } else {
    share_out(count_, work);
  }
  throw_earliest_error();
}

void Partitions::share_out(std::size_t tasks, const std::function<void(std::size_t)>& work) {
  const auto start = std::chrono::steady_clock::now();
  threads_->run(tasks, work);
  parallel_time_ += std::chrono::steady_clock::now() - start;
}

void Partitions::run_member(PartitionId partition, Picoseconds end_ps) {
  Member& member = members_[partition];
  try {
    const bool had_mail = post_.deliver(partition);
    if (!had_mail && member.next_ps >= end_ps && partition != 0) return;
    if (end_ps > 0) member.scheduler->advance(end_ps);
    member.next_ps = member.scheduler->next_event_time();
  } catch (...) {
    member.error = std::current_exception();
  }
}

void Partitions::throw_earliest_error() {
  const Member* earliest = nullptr;
  for (const Member& member : members_) {
    if (member.error &&
        (earliest == nullptr || member.scheduler->now() < earliest->scheduler->now()))
      earliest = &member;
  }
  if (earliest != nullptr) std::rethrow_exception(earliest->error);
}

void Partitions::close_window() {
  if (!std::exchange(is_window_open_, false)) return;
  closed_until_ps_ = window_end_ps_;
  update_coordinator();
}

void Partitions::update_coordinator() {
  post_.deliver_new_mail(coordinator());
  for (const auto& call : barrier_calls_) call();
}

}  // namespace weft
