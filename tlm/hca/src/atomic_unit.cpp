#include "atomic_unit.hpp"

namespace weft {

void AtomicUnit::add(Order order, Picoseconds now) {
  const QueuePairNumber number = order.queue_pair;
  lock_queues_[order.address].push(next_serial_);
  pairs_[number].unstarted.push(next_serial_);
  ++pairs_[number].unfinished;
  jobs_.emplace(next_serial_++, Job{std::move(order), bytes_of_word(0)});
  counters_.atomics_locked_out.set(jobs_.size() > lock_queues_.size(), now);
  start_next_of(number, now);
}

void AtomicUnit::on_close(QueuePairNumber number) {
  if (!is_busy_for(number)) return;
  for (auto& entry : jobs_) {
    if (entry.second.queue_pair == number) entry.second.done = nullptr;
  }
}

void AtomicUnit::advance(Picoseconds now, const std::function<void(QueuePairNumber)>& on_done) {
  while (next_due_ps() <= now) {
    const Serial serial = due_.extract(due_.begin()).mapped();
    if (const Job& job = jobs_.at(serial); job.original || job.is_refused) {
      on_done(finish(serial, now));
    } else {
      write(serial, now);
    }
  }
}

void AtomicUnit::start_next_of(QueuePairNumber number, Picoseconds now) {
  Fifo<Serial>& unstarted = pairs_.at(number).unstarted;
  while (!unstarted.empty() &&
         lock_queues_.at(jobs_.at(unstarted.front()).address).front() == unstarted.front())
    read(unstarted.pop(), now);
}

void AtomicUnit::read(Serial serial, Picoseconds now) {
  Job& job = jobs_.at(serial);
  if (job.memory == nullptr)
    return job.port->fetch({{job.address, kAtomicBytes}}, job.bytes.data(), now,
                           port_callback(serial));
  due_.emplace(engine_.pcie().read(kAtomicBytes, engine_.config().payload_path, now), serial);
}

/// A compare-and-swap whose comparison fails writes the old word back.
void AtomicUnit::write(Serial serial, Picoseconds now) {
  Job& job = jobs_.at(serial);
  const Segment word{job.address, kAtomicBytes};
  if (job.memory != nullptr) job.memory->read(word, job.bytes.data());
  job.original = word_at(job.bytes.data());
  job.bytes = bytes_of_word(job.atomic.applied_to(*job.original));
  if (job.memory == nullptr)
    return job.port->store({word}, job.bytes.data(), now, port_callback(serial));
  job.memory->write(word, job.bytes.data());
  due_.emplace(engine_.pcie().write(kAtomicBytes, engine_.config().payload_path, now), serial);
}

std::function<void()> AtomicUnit::port_callback(Serial serial) {
  return [this, serial] {
    Job& job = jobs_.at(serial);
    job.is_refused = job.port->was_refused();
    due_.emplace(wake_(), serial);
  };
}

QueuePairNumber AtomicUnit::finish(Serial serial, Picoseconds now) {
  const Job job = std::move(jobs_.extract(serial).mapped());
  counters_.atomics_executed += job.is_refused ? 0 : 1;
  if (--pairs_.at(job.queue_pair).unfinished == 0) pairs_.erase(job.queue_pair);
  Fifo<Serial>& waiting = lock_queues_.at(job.address);
  waiting.pop();
  if (waiting.empty()) {
    lock_queues_.erase(job.address);
  } else {
    start_next_of(jobs_.at(waiting.front()).queue_pair, now);
  }
  counters_.atomics_locked_out.set(jobs_.size() > lock_queues_.size(), now);
  if (job.done) job.done(job.is_refused ? std::nullopt : job.original);
  return job.queue_pair;
}

}  // namespace weft
