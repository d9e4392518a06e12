#include "job_ranks.hpp"

#include <algorithm>

namespace weft {

JobRanks::JobRanks(const std::vector<HostId>& hosts, Listener& listener) {
  for (const HostId host : hosts) {
    ranks_[host] = static_cast<Rank>(programs_.size());
    programs_.emplace_back(host, listener);
  }
}

std::vector<HostProgram*> JobRanks::programs() {
  std::vector<HostProgram*> all;
  for (Program& program : programs_) all.push_back(&program);
  return all;
}

void JobRanks::at(Rank rank, Picoseconds time, std::function<void()> call) {
  programs_[rank].state.runtime->at(time, std::move(call));
  const std::lock_guard lock(mutex_);
  busy_until_ps_ = std::max(busy_until_ps_, time);
}

void JobRanks::arrive(Rank rank, std::function<void()> all_there) {
  if (++arrivals_ % programs_.size() == 0)
    programs_[rank].state.runtime->meet(0, std::move(all_there));
}

CollectiveTally JobRanks::tally() const {
  CollectiveTally all;
  for (const Program& program : programs_) {
    const CollectiveTally& own = program.state.tally;
    all = {all.sent_bytes + own.sent_bytes, all.wire_bytes + own.wire_bytes,
           all.wrong_bytes + own.wrong_bytes, all.digest + own.digest};
  }
  return all;
}

void JobRanks::Program::on_sent(HostRuntime& /*runtime*/, const Message& message) {
  listener.on_sent_by_rank(message);
}

void JobRanks::Program::on_received(HostRuntime& /*runtime*/, const Message& message) {
  listener.on_received_by_rank(message);
}

void JobRanks::Program::on_finished(HostRuntime& runtime, const Message& /*message*/,
                                    bool completed) {
  if (!completed)
    runtime.meet(runtime.min_signal_latency_ps(), [this] { listener.on_message_lost(); });
}

}  // namespace weft
