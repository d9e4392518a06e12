#include <algorithm>
#include <utility>

#include <weft/base/prefetch.hpp>
#include <weft/sim/logical_processes.hpp>

namespace weft {
namespace {

/// A turn is busy if it has at least one event per this many cache lines of its actor's footprint.
constexpr std::size_t kLinesPerEvent = 24;
constexpr std::size_t kMinBusyEvents = 4;
constexpr std::uint32_t kMaxTurnsBetweenSurveys = 512;

}  // namespace

void LogicalProcesses::add_actors(ActorId first, const std::vector<Actor*>& actors,
                                  Picoseconds window_ps, bool prefetches) {
  first_ = first;
  count_ = static_cast<ActorId>(actors.size());
  prefetches_ = prefetches;
  ring_.set_window(window_ps_ = window_ps);
  processes_.reserve(count_);
  for (Actor* actor : actors) processes_.push_back({actor});
  counts_.resize(count_);
  due_.resize(count_ + 1);
}

Picoseconds LogicalProcesses::open_window(Picoseconds time) {
  window_ = ring_.window_of(time);
  near_until_ps_ = (window_ + WindowRing::kWindows) * window_ps_;
  return (window_ + 1) * window_ps_;
}

void LogicalProcesses::run(Picoseconds end_ps) {
  const Picoseconds start_ps = next_time();
  if (start_ps >= end_ps) return;
  sort_due_events(end_ps);
  turn_.queue_.open(start_ps, running_until_ps_ = end_ps);
  for (std::size_t turn = 0; turn < turns_; ++turn) {
    if (prefetches_) prefetch_ahead(turn);
    if (turn + 1 < turns_) start_paced_prefetch(turn + 1);
    running_ = first_ + due_[turn].process;
    turn_.queue_.fill(events_of(turn));
    processes_[due_[turn].process].actor->take_turn(turn_);
    turn_.upcoming_.finish();
  }
  running_until_ps_ = 0;
}

/// Groups the events before `end_ps` by process, with a counting sort. A probe may cause a window
/// to run in many small steps. After a small step, the window's remaining events are therefore
/// moved to the calendar, so that each later step does not scan them again.
void LogicalProcesses::sort_due_events(Picoseconds end_ps) {
  const WindowRing::Pile pile = ring_.take(window_);
  const auto count_for = [counts = counts_.data(), first = first_](Event event) -> std::uint32_t& {
    return counts[event.actor() - first];
  };
  Due* next_due = due_.data();
  std::size_t later = 0;
  pile.for_each([&](Event event) {
    if (event.time() >= end_ps) return void(++later);
    next_due->process = event.actor();
    next_due += count_for(event)++ == 0 ? 1 : 0;
  });
  turns_ = static_cast<std::size_t>(next_due - due_.data());

  std::uint32_t total = 0;
  for (Due* due = due_.data(); due != next_due; ++due) {
    due->process -= first_;
    due->end = total += std::exchange(counts_[due->process], total);
  }
  if (sorted_.size() < total) sorted_.resize(total + total / 4);
  const bool is_small_step = later > std::size_t{4} * total;
  if (is_small_step) near_from_ps_ = (window_ + 1) * window_ps_;
  pile.for_each([&, sorted = sorted_.data()](Event event) {
    if (event.time() < end_ps) {
      sorted[count_for(event)++] = event;
    } else {
      is_small_step ? calendar_.push(event) : ring_.push(event);
    }
  });
  for (std::size_t turn = 0; turn < turns_; ++turn) counts_[due_[turn].process] = 0;
  ring_.give_back(pile);
}

EventSpan LogicalProcesses::events_of(std::size_t turn) const {
  return {sorted_.data() + (turn == 0 ? 0 : due_[turn - 1].end), sorted_.data() + due_[turn].end};
}

bool LogicalProcesses::is_busy(std::size_t turn) const {
  const std::size_t events = events_of(turn).size();
  return events >= kMinBusyEvents &&
         events * kLinesPerEvent >= processes_[due_[turn].process].footprint.lines().size();
}

/// Items are prefetched even if the turn is not busy, because even a small fabric has more packets
/// in flight than the cache holds.
void LogicalProcesses::start_paced_prefetch(std::size_t turn) {
  const Process& process = processes_[due_[turn].process];
  turn_.upcoming_.start(is_busy(turn) ? &process.footprint : nullptr, events_of(turn),
                        process.actor->items());
}

/// Prefetches the whole footprint of an actor whose turn is busy. Any other actor prefetches only
/// the state that its events refer to.
void LogicalProcesses::prefetch_ahead(std::size_t turn) {
  const auto process = [&](std::size_t ahead) -> Process& {
    return processes_[due_[turn + ahead].process];
  };
  const auto prefetch_step = [&](std::size_t ahead, PrefetchStep step) {
    const EventSpan events = events_of(turn + ahead);
    process(ahead).actor->prefetch_for(events.begin(), events.size(), step);
  };
  if (Process& own = process(0); is_busy(turn) && ++own.busy_turns == own.next_survey) {
    own.next_survey += std::min(3 * own.busy_turns, kMaxTurnsBetweenSurveys);
    own.footprint.clear();
    own.actor->survey(own.footprint);
    own.footprint.compact();
  }
  prefetch_step(0, is_busy(turn) ? PrefetchStep::kAfterFootprint : PrefetchStep::kThirdStep);
  if (turn + 1 < turns_ && !is_busy(turn + 1)) prefetch_step(1, PrefetchStep::kSecondStep);
  if (turn + 2 < turns_) {
    is_busy(turn + 2) ? prefetch_all(process(2).footprint.lines())
                      : prefetch_step(2, PrefetchStep::kFirstStep);
    prefetch_all(events_of(turn + 2).begin(), events_of(turn + 2).size());
  }
  if (turn + 3 < turns_) prefetch<kActorCacheLines>(process(3).actor);
  if (turn + 4 < turns_) prefetch(&process(4));
}

}  // namespace weft
