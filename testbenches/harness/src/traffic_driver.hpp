#pragma once

#include <functional>
#include <map>
#include <queue>
#include <tuple>
#include <vector>

#include <weft/sim/scheduler.hpp>
#include <weft/traffic/source.hpp>

namespace weft {

/// Posts each planned message at its start time, and makes the calls that sources have scheduled.
class TrafficDriver final : private Actor {
 public:
  /// The scheduler and the sources must outlive the driver.
  TrafficDriver(Scheduler& scheduler, const std::vector<NamedSource>& sources,
                std::function<void(const Message&)> post);

  /// Posts a message that belongs to none of the sources, at its start time.
  void add(const Message& message) { push(message, false); }
  void call_at(Picoseconds time, std::function<void()> call);

  /// True if nothing more will be posted, unless in answer to a flow.
  bool is_exhausted() const { return pending_.empty() && calls_.empty(); }

 private:
  struct Pending {
    Message message;
    std::uint64_t order;
    bool is_from_source;

    bool operator>(const Pending& other) const {
      return std::tie(message.start_ps, message.group, order) >
             std::tie(other.message.start_ps, other.message.group, other.order);
    }
  };

  void on_events(Picoseconds now, const std::vector<Event>& events) override;
  void pull(std::size_t group);
  void push(const Message& message, bool is_from_source);

  Scheduler& scheduler_;
  ActorId actor_;
  const std::vector<NamedSource>& sources_;
  std::function<void(const Message&)> post_;
  /// The next message of each source, and those that were added.
  std::priority_queue<Pending, std::vector<Pending>, std::greater<>> pending_;
  std::uint64_t next_order_ = 0;
  std::multimap<Picoseconds, std::function<void()>> calls_;
};

}  // namespace weft
