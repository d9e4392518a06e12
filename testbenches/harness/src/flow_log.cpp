#include "flow_log.hpp"

#include <algorithm>

#include <weft/network/mailed_types.hpp>

namespace weft {

FlowLog::FlowLog(Partitions& partitions, const PartitionMap& partition_map, HostId gpus_per_server,
                 std::function<void(const Flow&)> on_flow)
    : partitions_(partitions),
      partition_map_(partition_map),
      gpus_per_server_(gpus_per_server),
      on_flow_(std::move(on_flow)) {
  partitions.at_barriers([this] { pass_on_gathered(); });
}

void FlowLog::note(PartitionId partition, const Flow& flow, std::uint64_t feed_order) {
  if (!partition_map_.spreads_hosts()) return on_flow_(flow);
  const Scheduler& scheduler = partitions_.scheduler(partition);
  const EventPhase running = scheduler.running_phase();
  const EventPhase phase = running == EventPhase::kAfterHost ? EventPhase::kHosts : running;
  const Place place{
      scheduler.now(), phase,
      phase == EventPhase::kTraffic ? feed_order : flow.message.source / gpus_per_server_};
  partitions_.mail(partition, partitions_.coordinator(), *this).put(place, flow);
}

void FlowLog::renumber(std::vector<Flow>& unfinished) const {
  if (!partition_map_.spreads_hosts()) return;
  for (Flow& flow : unfinished) flow.id = numbers_.at(local_name(flow));
  sort_by_id(unfinished);
}

void FlowLog::read(Mailbox& mail) {
  Place place{};
  mail.take(place, gathered_.emplace_back());
  order_.emplace_back(place, order_.size());
}

void FlowLog::pass_on_gathered() {
  std::sort(order_.begin(), order_.end());
  for (const auto& [place, index] : order_) {
    Flow& flow = gathered_[index];
    if (flow.state == Flow::State::kUnfinished) {
      numbers_[local_name(flow)] = next_number_;
      flow.id = next_number_++;
    } else {
      flow.id = numbers_.extract(local_name(flow)).mapped();
    }
    on_flow_(flow);
  }
  order_.clear();
  gathered_.clear();
}

}  // namespace weft
