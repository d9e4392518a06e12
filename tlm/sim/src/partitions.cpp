#include <algorithm>
#include <stdexcept>

#include <weft/sim/partitions.hpp>

namespace weft {

void Partitions::split(PartitionId count, Picoseconds lookahead_ps) {
  if (count == 1) return;
  if (count == 0 || count > kMaxPartitions || lookahead_ps <= 0)
    throw std::invalid_argument("partitions need a lookahead, and a count within their limit");
  count_ = count;
  lookahead_ps_ = lookahead_ps;
  while (schedulers_.size() <= count)
    schedulers_.push_back(&owned_.emplace_back(scheduler(0).keeper_));
  outboxes_.resize(schedulers_.size());
}

Partitions::Address Partitions::add_reader(std::function<void(Mailbox&)> read) {
  readers_.push_back(std::move(read));
  return static_cast<Address>(readers_.size() - 1);
}

Mailbox& Partitions::mail(PartitionId from, Address to) {
  outboxes_[from].put(to);
  return outboxes_[from];
}

Picoseconds Partitions::next_event_time() const {
  Picoseconds time = kNever;
  for (const Scheduler* each : schedulers_) time = std::min(time, each->next_event_time());
  return time;
}

void Partitions::run_until(Picoseconds end_ps) {
  if (count_ == 1) return scheduler(0).run_until(end_ps);
  for (Scheduler* each : schedulers_) each->take_time();
  for (Mailbox& outbox : outboxes_) deliver(outbox);  // what was mailed between runs
  for (Picoseconds start_ps = 0; (start_ps = next_event_time()) < end_ps;) {
    const auto barrier = barriers_ps_.upper_bound(start_ps);
    run_window(std::min(
        {end_ps, start_ps + lookahead_ps_, barrier == barriers_ps_.end() ? kNever : *barrier}));
  }
  for (Scheduler* each : schedulers_) each->return_time();
}

void Partitions::run_window(Picoseconds end_ps) {
  scheduler(coordinator()).advance(end_ps);
  deliver(outboxes_[coordinator()]);
  for (PartitionId partition = 0; partition < count_; ++partition)
    scheduler(partition).advance(end_ps);
  for (Mailbox& outbox : outboxes_) deliver(outbox);
  for (const auto& call : barrier_calls_) call();
}

void Partitions::deliver(Mailbox& outbox) {
  while (!outbox.empty()) {
    Address to = 0;
    outbox.take(to);
    readers_[to](outbox);
  }
}

}  // namespace weft
