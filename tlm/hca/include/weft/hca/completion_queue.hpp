#pragma once

#include <utility>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/transport/work_request.hpp>

namespace weft {

/// Holds the completions that an adapter has not yet delivered to its host's software. They are
/// delivered only after the adapter has finished its own work of that instant, so a listener may
/// safely call back into the adapter.
class CompletionQueue {
 public:
  void push_sent(QueuePairListener& listener, RequestId id) { sent_.emplace_back(&listener, id); }

  /// Queues a completion. The listener may be null. Entries are delivered in the order of these
  /// calls.
  void push(QueuePairListener* listener, const Completion& completion, Picoseconds due_ps) {
    entries_.push({listener, completion, due_ps});
  }

  bool empty() const { return entries_.empty(); }
  Picoseconds next_due_ps() const { return entries_.empty() ? kNever : entries_.front().due_ps; }

  /// Delivers the entries that are due. It calls `on_seen(completion)` before each entry's
  /// listener.
  template <class OnSeen>
  void deliver(Picoseconds now, OnSeen on_seen) {
    for (const auto& [listener, id] : sent_) listener->on_sent(id, now);
    sent_.clear();
    while (!entries_.empty() && entries_.front().due_ps <= now) {
      Entry entry = entries_.pop();
      on_seen(entry.completion);
      entry.completion.timeline.end(Stage::kCompletion, now);
      if (entry.listener != nullptr) entry.listener->on_completion(entry.completion, now);
    }
  }

 private:
  struct Entry {
    QueuePairListener* listener = nullptr;
    Completion completion{};
    Picoseconds due_ps = 0;
  };

  Fifo<Entry> entries_;
  std::vector<std::pair<QueuePairListener*, RequestId>> sent_;
};

}  // namespace weft
