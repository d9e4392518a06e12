#include <algorithm>
#include <utility>

#include <weft/hca/detail/post_path.hpp>

namespace weft {
namespace {

template <class Item>
Picoseconds first_due(const Fifo<Item>& queue) {
  return queue.empty() ? kNever : queue.front().due_ps;
}

}  // namespace

void PostPath::post(Posting posting, Picoseconds now) {
  const WorkRequest& work = posting.work;
  const Picoseconds copied_ps =
      work.operation == Operation::kRead ? now : engine_.stage(work.bytes, now);
  waiting_.push({std::move(posting), copied_ps});
}

void PostPath::ring(std::vector<Posting> postings, Picoseconds now) {
  send_doorbell(std::move(postings), now, now);
}

void PostPath::advance(Picoseconds now) {
  while (std::max(cpu_free_ps_, first_due(waiting_)) <= now) post_next_batch(now);
  while (first_due(ringing_) <= now) answer_doorbell(ringing_.pop(), now);
  while (first_due(fetching_) <= now) {
    Batch batch = fetching_.pop();
    const QueuePairNumber number = batch.postings.front().queue_pair;
    if (--fetches_[number] == 0) fetches_.erase(number);
    for (Posting& posting : batch.postings) {
      posting.timeline.end(Stage::kDescriptor, now);
      deliver_(std::move(posting));
    }
  }
}

Picoseconds PostPath::next_due() const {
  return std::min(
      {std::max(cpu_free_ps_, first_due(waiting_)), first_due(ringing_), first_due(fetching_)});
}

void PostPath::post_next_batch(Picoseconds now) {
  std::vector<Posting> postings;
  do {
    postings.push_back(waiting_.pop().posting);
  } while (static_cast<std::int64_t>(postings.size()) < engine_.config().doorbell_batch &&
           first_due(waiting_) <= now &&
           waiting_.front().posting.queue_pair == postings.front().queue_pair);
  cpu_free_ps_ = engine_.post(static_cast<std::int64_t>(postings.size()), now);
  send_doorbell(std::move(postings), cpu_free_ps_, now);
}

void PostPath::send_doorbell(std::vector<Posting> postings, Picoseconds time, Picoseconds now) {
  Batch batch{std::move(postings)};
  for (Posting& posting : batch.postings) {
    posting.timeline.end(Stage::kPost, time);
    batch.descriptor_bytes += DmaEngine::descriptor_bytes(posting.work);
  }
  batch.goes_with_doorbell = batch.postings.size() == 1 &&
                             batch.descriptor_bytes <= engine_.config().doorbell_descriptor_bytes;
  batch.due_ps = time + engine_.ring(batch.goes_with_doorbell ? batch.descriptor_bytes : 0, now);
  ringing_.push(std::move(batch));
}

/// A descriptor that came with the doorbell can be used only if its queue pair has no earlier
/// request. Otherwise it is fetched like any other.
void PostPath::answer_doorbell(Batch batch, Picoseconds now) {
  for (Posting& posting : batch.postings) posting.timeline.end(Stage::kDoorbell, now);
  const QueuePairNumber number = batch.postings.front().queue_pair;
  if (batch.goes_with_doorbell && fetches_.count(number) == 0 && is_idle_(number)) {
    deliver_(std::move(batch.postings.front()));
    return;
  }
  ++fetches_[number];
  batch.due_ps = engine_.fetch_descriptors(batch.descriptor_bytes, now);
  fetching_.push(std::move(batch));
}

}  // namespace weft
