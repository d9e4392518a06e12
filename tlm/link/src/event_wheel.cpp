#include <algorithm>
#include <stdexcept>
#include <utility>

#include <weft/base/error.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/link/event_wheel.hpp>

namespace weft {
namespace {

/// Two wheels in one simulation would otherwise give way to each other for ever.
constexpr int kMaxDeltasYielded = 64;

/// A smaller fabric stays in the cache.
constexpr std::size_t kMinClientsToPrefetch = 256;

/// An inbox is read in every span, so it takes only the events of the next few.
constexpr Picoseconds kWindowsNear = 6;

}  // namespace

EventWheel::EventWheel(const sc_core::sc_module_name& name) : sc_module(name) {
  if (picosecond_.value() != 1) {
    throw InputError({}, "SystemC's time resolution is " + to_sc_time(1).to_string(),
                     "leave it at 1 ps, in which Weft counts");
  }
  SC_HAS_PROCESS(EventWheel);
  SC_METHOD(drain);
  sensitive << wake_;
}

ClientId EventWheel::add_client(EventClient& client) {
  if (clients_.size() == kMaxClients) throw std::length_error("the event wheel is full");
  clients_.push_back(&client);
  return static_cast<ClientId>(clients_.size() - 1);
}

void EventWheel::run_apart(ClientId first, ClientId count, Picoseconds lookahead_ps) {
  if (!std::exchange(may_run_apart_, false) || count == 0 || lookahead_ps == 0) return;
  processes_.enrol(first, {clients_.begin() + first, clients_.begin() + first + count},
                   clients_.size() >= kMinClientsToPrefetch);
  first_apart_ = first;
  lookahead_ps_ = lookahead_ps;
}

void EventWheel::catch_up() {
  if (!draining_ || lookahead_ps_ == 0) return;
  const Picoseconds now = now_ps_;
  const bool comes_after_them = batch_.front().client() > first_apart_;
  processes_.run(window_start_ps_, comes_after_them ? now + 1 : now, now_ps_);
  now_ps_ = now;
}

void EventWheel::enqueue(Event event) {
  queue_.push(event);
  if (!draining_) wake_for(event.time());
}

void EventWheel::drain() {
  // What a user's process posts at this instant joins this instant's events, whichever of the two
  // the kernel happens to run first.
  if (sc_core::sc_pending_activity_at_current_time() && ++deltas_yielded_ < kMaxDeltasYielded) {
    wake_.notify(sc_core::SC_ZERO_TIME);
    return;
  }
  deltas_yielded_ = 0;
  kernel_ps_ = kernel_time();
  const Picoseconds limit =
      std::min({std::max(kernel_ps_ + 1, run_ahead_until_ps_), kernel_ps_ + kSecond, stop_ps_});
  draining_ = true;
  if (lookahead_ps_ == 0) run_in_order(limit);
  while ((window_start_ps_ = next_event_time()) < limit) {
    const Picoseconds end_ps = std::min(limit, window_start_ps_ + lookahead_ps_);
    near_ps_ = window_start_ps_ + kWindowsNear * lookahead_ps_;
    run_in_order(end_ps);
    processes_.run(window_start_ps_, end_ps, now_ps_);
  }
  near_ps_ = 0;
  draining_ = false;
  if (window_start_ps_ != kNever) wake_for(window_start_ps_);
}

void EventWheel::run_in_order(Picoseconds end_ps) {
  for (const Event* event = queue_.peek(end_ps); event != nullptr; event = queue_.peek(end_ps)) {
    now_ps_ = event->time();
    const ClientId client = event->client();
    batch_.clear();
    do {
      batch_.push_back(*event);
      queue_.pop(event);
      warn_upcoming();
      event = queue_.earliest_taken();
    } while (event != nullptr && event->time() == now_ps_ && event->client() == client);
    if (processes_.has(client)) {
      for (const Event& due : batch_) processes_.push(due);
    } else {
      clients_[client]->on_events(now_ps_, batch_);
    }
  }
}

void EventWheel::warn_upcoming() {
  if (clients_.size() < kMinClientsToPrefetch) return;
  const auto warn = [this](std::size_t places_ahead, Prefetch step) {
    if (const Event* event = queue_.upcoming(places_ahead))
      clients_[event->client()]->prefetch_for(*event, step);
  };
  queue_.look_ahead(now_ps_);
  if (const Event* event = queue_.upcoming(7))
    prefetch<EventClient::kHotLines>(clients_[event->client()]);
  warn(5, Prefetch::kFirstStep);
  warn(3, Prefetch::kSecondStep);
  warn(1, Prefetch::kThirdStep);
}

void EventWheel::wake_for(Picoseconds time) {
  // Before the simulation starts there is no need: every method runs once at time zero.
  if (!sc_core::sc_start_of_simulation_invoked() || kernel_time() >= stop_ps_) return;
  wake_.notify(to_sc_time(std::min(time, stop_ps_) - kernel_time()));
}

}  // namespace weft
