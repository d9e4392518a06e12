#include <algorithm>
#include <stdexcept>

#include <weft/base/error.hpp>
#include <weft/base/prefetch.hpp>
#include <weft/link/event_wheel.hpp>

namespace weft {
namespace {

/// Two wheels in one simulation would otherwise give way to each other for ever.
constexpr int kMostDeltasYielded = 64;

/// A smaller fabric stays in the cache.
constexpr std::size_t kLeastClientsToPrefetch = 128;

}  // namespace

EventWheel::EventWheel(const sc_core::sc_module_name& name) : sc_module(name) {
  if (sc_core::sc_time(1, sc_core::SC_PS).value() != 1) {
    throw InputError({}, "SystemC's time resolution is " + to_sc_time(1).to_string(),
                     "leave it at 1 ps, in which Weft counts");
  }
  SC_HAS_PROCESS(EventWheel);
  SC_METHOD(drain);
  sensitive << wake_;
}

ClientId EventWheel::add_client(EventClient& client) {
  if (clients_.size() == kMostClients) throw std::length_error("the event wheel is full");
  clients_.push_back(&client);
  return static_cast<ClientId>(clients_.size() - 1);
}

void EventWheel::drain() {
  // What a user's process posts at this instant joins this instant's events, whichever of the two
  // the kernel happens to run first.
  if (sc_core::sc_pending_activity_at_current_time() && ++deltas_yielded_ < kMostDeltasYielded) {
    wake_.notify(sc_core::SC_ZERO_TIME);
    return;
  }
  deltas_yielded_ = 0;
  kernel_ps_ = kernel_time();
  const Picoseconds limit = std::min(std::max(kernel_ps_ + 1, run_ahead_until_ps_), stop_ps_);
  draining_ = true;
  for (const Event* event = queue_.peek(limit); event != nullptr; event = queue_.peek(limit)) {
    now_ps_ = event->time();
    const ClientId client = event->client();
    batch_.clear();
    do {
      batch_.push_back(*event);
      queue_.pop(event);
      prefetch_upcoming();
      event = queue_.earliest_taken();
    } while (event != nullptr && event->time() == now_ps_ && event->client() == client);
    clients_[client]->on_events(now_ps_, batch_);
  }
  draining_ = false;
  if (const Picoseconds next = queue_.next_time(); next != kNever) wake_for(next);
}

void EventWheel::prefetch_upcoming() {
  if (clients_.size() < kLeastClientsToPrefetch) return;
  queue_.look_ahead(now_ps_);
  if (const Event* event = queue_.upcoming(8)) prefetch<4>(clients_[event->client()]);
  if (const Event* event = queue_.upcoming(5)) clients_[event->client()]->prefetch_early(*event);
  if (const Event* event = queue_.upcoming(2)) clients_[event->client()]->prefetch_late(*event);
}

void EventWheel::wake_for(Picoseconds time) {
  // Before the simulation starts there is no need: every method runs once at time zero.
  if (!sc_core::sc_start_of_simulation_invoked() || kernel_time() >= stop_ps_) return;
  wake_.notify(to_sc_time(std::min(time, stop_ps_) - kernel_time()));
}

}  // namespace weft
