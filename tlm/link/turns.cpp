#include <weft/base/prefetch.hpp>
#include <weft/link/turns.hpp>

namespace weft {

void Turns::enrol(ClientId first, const std::vector<EventClient*>& clients, bool warns) {
  first_ = first;
  warns_ = warns;
  count_ = static_cast<ClientId>(clients.size());
  for (EventClient* client : clients) inboxes_.push_back({client});
  pending_.resize((clients.size() + kWordBits - 1) / kWordBits);
}

template <class Visit>
void Turns::for_each_pending(Visit visit) const {
  for (std::size_t word = 0; word < pending_.size(); ++word) {
    for (std::uint64_t rest = pending_[word]; rest != 0; rest &= rest - 1)
      visit(static_cast<std::uint32_t>(word * kWordBits + __builtin_ctzll(rest)));
  }
}

Picoseconds Turns::next_time() const {
  Picoseconds time = kNever;
  for_each_pending(
      [&](std::uint32_t index) { time = std::min(time, inboxes_[index].earliest_ps); });
  return time;
}

void Turns::run(Picoseconds start_ps, Picoseconds end_ps, Picoseconds& now) {
  due_.clear();
  for_each_pending([&](std::uint32_t index) {
    if (inboxes_[index].earliest_ps < end_ps) due_.push_back(index);
  });
  if (due_.empty()) return;
  agenda_.open(start_ps, end_ps);
  running_until_ps_ = end_ps;
  for (std::size_t turn = 0; turn < due_.size(); ++turn) {
    if (warns_) warn_ahead(turn);
    running_ = first_ + due_[turn];
    take_due(due_[turn], end_ps);
    for (EventClient& client = *inboxes_[due_[turn]].client; !agenda_.empty();) {
      agenda_.pop_instant(batch_);
      now = batch_.front().time();
      client.on_events(now, batch_);
    }
  }
  running_until_ps_ = 0;
}

void Turns::warn_ahead(std::size_t turn) const {
  constexpr std::size_t kLeastTurnsToWarn = 8;  // fewer stay in the cache
  if (due_.size() < kLeastTurnsToWarn) return;
  if (turn + EventClient::kWarnings < due_.size()) {
    const Inbox& inbox = inboxes_[due_[turn + EventClient::kWarnings]];
    prefetch<EventClient::kHotLines>(inbox.client);
    prefetch_all(inbox.events);
  }
  for (int depth = 0; depth < EventClient::kWarnings; ++depth) {
    const std::size_t warned = turn + EventClient::kWarnings - 1 - depth;
    if (warned >= due_.size()) continue;
    const Inbox& inbox = inboxes_[due_[warned]];
    inbox.client->prefetch_turn(inbox.events, depth);
  }
}

/// Moves an inbox's events before `end_ps` to the agenda.
void Turns::take_due(std::uint32_t index, Picoseconds end_ps) {
  Inbox& inbox = inboxes_[index];
  // Sorting them into two piles by arithmetic spares a branch that could not be predicted.
  const auto is_later = [&](const Event& event) { return event.time() >= end_ps; };
  Event* const events = inbox.events.data();
  const std::size_t count = inbox.events.size();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Event event = events[i];
    events[i] = events[kept];
    events[kept] = event;
    kept += is_later(event) ? 1 : 0;
  }
  for (std::size_t i = kept; i < count; ++i) agenda_.push(events[i]);
  inbox.events.resize(kept);
  inbox.earliest_ps = kNever;
  for (const Event& event : inbox.events)
    inbox.earliest_ps = std::min(inbox.earliest_ps, event.time());
  if (kept == 0) pending_[index / kWordBits] &= ~(std::uint64_t{1} << index % kWordBits);
}

}  // namespace weft
