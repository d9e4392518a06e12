#include <algorithm>
#include <stdexcept>

#include <weft/base/prefetch.hpp>
#include <weft/sim/scheduler.hpp>

namespace weft {
namespace {

constexpr ActorId kFirstSwitch = first_actor_of(EventPhase::kSwitches);

}  // namespace

ActorId Scheduler::add(Actor& actor, EventPhase phase, std::optional<std::uint32_t> number) {
  const auto index = static_cast<std::size_t>(phase);
  const ActorId chosen = number.value_or(numbers_used_[index]);
  if (chosen >= kActorsInPhase[index]) throw std::length_error("a phase has too many actors");
  const ActorId id = first_actor_of(phase) + chosen;
  pages_[id / kPageActors].resize(kPageActors);
  if (actor_at(id) != nullptr) return add(actor, phase);
  actor_at(id) = &actor;
  numbers_used_[index] = std::max(numbers_used_[index], chosen + 1);
  return id;
}

void Scheduler::decouple_switches(Picoseconds lookahead_ps, ActorId limit) {
  const ActorId count =
      std::min(limit, numbers_used_[static_cast<std::size_t>(EventPhase::kSwitches)]);
  if (lookahead_ps_ != 0 || count == 0 || lookahead_ps == 0) return;
  std::vector<Actor*> switches;
  for (ActorId id = kFirstSwitch; id < kFirstSwitch + count; ++id)
    switches.push_back(pages_[id / kPageActors].empty() ? nullptr : actor_at(id));
  processes_.add_actors(kFirstSwitch, switches, lookahead_ps, prefetches_);
  lookahead_ps_ = lookahead_ps;
}

void Scheduler::catch_up() {
  if (!is_running_ || lookahead_ps_ == 0) return;
  const Picoseconds now = now_ps_;
  const bool comes_after_them = batch_.front().actor() > kFirstSwitch;
  processes_.run(comes_after_them ? now + 1 : now);
  now_ps_ = now;
}

void Scheduler::enqueue(Event event) {
  queue_.push(event);
  if (!is_running_) keeper_.wake_for(event.time());
}

EventPhase Scheduler::running_phase() const {
  std::size_t phase = 0;
  for (ActorId rest = batch_.front().actor(); rest >= kActorsInPhase[phase]; ++phase)
    rest -= kActorsInPhase[phase];
  return static_cast<EventPhase>(phase);
}

void Scheduler::run_until(Picoseconds end_ps) {
  take_time();
  advance(end_ps);
  return_time();
}

void Scheduler::take_time() {
  now_ps_ = kernel_ps_ = keeper_.current_time();
  is_running_ = true;
}

void Scheduler::advance(Picoseconds end_ps) {
  if (lookahead_ps_ == 0) run_in_order(end_ps);
  for (Picoseconds start_ps = 0; (start_ps = next_event_time()) < end_ps;) {
    const Picoseconds window_end_ps = std::min(end_ps, processes_.open_window(start_ps));
    run_in_order(window_end_ps);
    processes_.run(window_end_ps);
  }
  now_ps_ = end_ps;
}

void Scheduler::return_time() {
  processes_.close();
  is_running_ = false;
}

/// Runs the earliest event, together with the same actor's other events at that instant.
inline void Scheduler::run_batch(const Event* event) {
  now_ps_ = event->time();
  const ActorId actor = event->actor();
  batch_.clear();
  do {
    batch_.push_back(*event);
    queue_.pop(event);
    if (prefetches_) prefetch_upcoming();
    event = queue_.earliest_taken();
  } while (event != nullptr && event->time() == now_ps_ && event->actor() == actor);
  if (processes_.has(actor)) {
    for (const Event& due : batch_) processes_.push(due);
  } else {
    actor_at(actor)->on_events(now_ps_, batch_);
  }
}

void Scheduler::run_in_order(Picoseconds end_ps) {
  while (const Event* event = queue_.peek(end_ps)) run_batch(event);
}

void Scheduler::run_instant_before(Event limit) {
  processes_.open_window(now_ps_ = limit.time());
  for (const Event* event = nullptr; (event = queue_.peek(now_ps_ + 1)) && *event < limit;)
    run_batch(event);
}

void Scheduler::prefetch_upcoming() {
  const auto prefetch_step = [this](std::size_t places_ahead, PrefetchStep step) {
    if (const Event* event = queue_.upcoming(places_ahead))
      actor_at(event->actor())->prefetch_for(event, 1, step);
  };
  queue_.sort_ahead(now_ps_);
  if (const Event* event = queue_.upcoming(7)) prefetch<kActorCacheLines>(actor_at(event->actor()));
  prefetch_step(5, PrefetchStep::kFirstStep);
  prefetch_step(3, PrefetchStep::kSecondStep);
  prefetch_step(1, PrefetchStep::kThirdStep);
}

}  // namespace weft
