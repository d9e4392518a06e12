#include <weft/base/prefetch.hpp>
#include <weft/sim/logical_processes.hpp>

namespace weft {

void LogicalProcesses::enrol(ActorId first, const std::vector<Actor*>& actors, bool warns) {
  first_ = first;
  warns_ = warns;
  count_ = static_cast<ActorId>(actors.size());
  for (Actor* actor : actors) inboxes_.push_back({actor});
  pending_.resize((actors.size() + kWordBits - 1) / kWordBits);
}

template <class Visit>
void LogicalProcesses::for_each_pending(Visit visit) const {
  for (std::size_t word = 0; word < pending_.size(); ++word) {
    for (std::uint64_t rest = pending_[word]; rest != 0; rest &= rest - 1)
      visit(static_cast<std::uint32_t>(word * kWordBits + __builtin_ctzll(rest)));
  }
}

Picoseconds LogicalProcesses::next_time() const {
  Picoseconds time = kNever;
  for_each_pending(
      [&](std::uint32_t index) { time = std::min(time, inboxes_[index].earliest_ps); });
  return time;
}

std::size_t LogicalProcesses::size() const {
  std::size_t count = 0;
  for_each_pending([&](std::uint32_t index) { count += inboxes_[index].events.size(); });
  return count;
}

void LogicalProcesses::run(Picoseconds start_ps, Picoseconds end_ps, Picoseconds& now) {
  due_.clear();
  for_each_pending([&](std::uint32_t index) {
    if (inboxes_[index].earliest_ps < end_ps) due_.push_back(index);
  });
  if (due_.empty()) return;
  window_.open(start_ps, end_ps);
  running_until_ps_ = end_ps;
  take_due(due_.front(), end_ps, next_);
  for (std::size_t turn = 0; turn < due_.size(); ++turn) {
    present_.swap(next_);
    if (turn + 1 < due_.size()) take_due(due_[turn + 1], end_ps, next_);
    if (warns_) warn_ahead(turn);
    running_ = first_ + due_[turn];
    for (const Event& event : present_) window_.push(event);
    for (Actor& actor = *inboxes_[due_[turn]].actor; !window_.empty();) {
      window_.pop_instant(batch_);
      now = batch_.front().time();
      actor.on_events(now, batch_);
    }
  }
  running_until_ps_ = 0;
}

void LogicalProcesses::take_due(std::uint32_t index, Picoseconds end_ps, std::vector<Event>& due) {
  Inbox& inbox = inboxes_[index];
  // Each event is put on both piles and counted on one, since a branch could not be predicted.
  due = inbox.events;
  auto taken = due.begin();
  auto kept = inbox.events.begin();
  for (const Event event : inbox.events) {
    const bool is_due = event.time() < end_ps;
    *taken = *kept = event;
    taken += static_cast<int>(is_due);
    kept += static_cast<int>(!is_due);
  }
  due.erase(taken, due.end());
  inbox.events.erase(kept, inbox.events.end());
  inbox.earliest_ps = kNever;
  for (const Event& event : inbox.events)
    inbox.earliest_ps = std::min(inbox.earliest_ps, event.time());
  if (inbox.events.empty()) pending_[index / kWordBits] &= ~(std::uint64_t{1} << index % kWordBits);
}

void LogicalProcesses::warn_ahead(std::size_t turn) const {
  constexpr std::size_t kMinTurnsToWarn = 8;  // fewer stay in the cache
  if (due_.size() < kMinTurnsToWarn) return;
  const auto inbox = [&](std::size_t ahead) -> const Inbox& {
    return inboxes_[due_[(turn + ahead) % due_.size()]];
  };
  inbox(0).actor->prefetch_for(present_.data(), present_.size(), PrefetchStep::kThirdStep);
  if (turn + 1 < due_.size())
    inbox(1).actor->prefetch_for(next_.data(), next_.size(), PrefetchStep::kSecondStep);
  inbox(2).actor->prefetch_for(nullptr, 0, PrefetchStep::kFirstStep);
  prefetch_all(inbox(2).events);
  prefetch<kActorCacheLines>(inbox(3).actor);
}

}  // namespace weft
