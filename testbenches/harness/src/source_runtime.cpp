#include "source_runtime.hpp"

namespace weft {

SourceRuntime::SourceRuntime(const RunPlan& plan, SourceId group, Partitions& partitions,
                             Network& network, TrafficDriver& driver, FlowStatistics& statistics,
                             std::function<void(const Message&)> post)
    : plan_(plan),
      group_(group),
      couples_hosts_(plan.sources[group].source->couples_hosts()),
      partitions_(partitions),
      network_(network),
      driver_(driver),
      statistics_(statistics),
      post_(std::move(post)) {}

void SourceRuntime::start(const Message& message) {
  if (couples_hosts_) return post_(message);
  throw plan_.scenario.settings.error(
      "traffic." + plan_.sources[group_].name,
      {"it answers a flow, though it says that it couples no hosts", "answer from a host program"});
}

void SourceRuntime::at(Picoseconds time, std::function<void()> call) {
  if (couples_hosts_) return driver_.call_at(time, std::move(call));
  ++meetings_;
  partitions_.meet(time, MeetingTime::kEarly, group_, [this, call = std::move(call)] {
    --meetings_;
    call();
  });
}

void SourceRuntime::reserve_trees(TreeRequest request) {
  request.groups = plan_.fabric.topology.servers.adapters_of(std::move(request.groups));
  network_.reserve_trees(std::move(request));
}

void SourceRuntime::count_checked(Bytes checked_bytes, Bytes wrong_bytes) {
  checked_bytes_ += count_of(checked_bytes);
  wrong_bytes_ += count_of(wrong_bytes);
}

}  // namespace weft
