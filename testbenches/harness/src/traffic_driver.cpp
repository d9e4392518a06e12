#include "traffic_driver.hpp"

#include <utility>

namespace weft {

TrafficDriver::TrafficDriver(Scheduler& scheduler, const std::vector<NamedSource>& sources,
                             std::function<void(const Message&)> post)
    : scheduler_(scheduler),
      actor_(scheduler.add(*this, EventPhase::kTraffic)),
      sources_(sources),
      post_(std::move(post)) {
  for (std::size_t group = 0; group < sources.size(); ++group) pull(group);
}

void TrafficDriver::call_at(Picoseconds time, std::function<void()> call) {
  calls_.emplace(time, std::move(call));
  scheduler_.schedule({time, actor_});
}

void TrafficDriver::on_events(Picoseconds now, const std::vector<Event>& /*events*/) {
  while (!pending_.empty() && pending_.top().message.start_ps <= now) {
    const Pending due = pending_.top();
    pending_.pop();
    post_(due.message);
    if (due.is_from_source) pull(due.message.group);
  }
  while (!calls_.empty() && calls_.begin()->first <= now) calls_.extract(calls_.begin()).mapped()();
}

void TrafficDriver::pull(std::size_t group) {
  if (const auto message = sources_[group].source->next()) push(*message, true);
}

void TrafficDriver::push(const Message& message, bool is_from_source) {
  pending_.push({message, next_order_++, is_from_source});
  scheduler_.schedule({message.start_ps, actor_});
}

}  // namespace weft
