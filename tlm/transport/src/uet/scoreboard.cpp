#include "scoreboard.hpp"

namespace weft::uet {

Scoreboard::Record& Scoreboard::send(Bytes bytes, Picoseconds now) {
  ++in_flight_;
  if (!has_lost()) {
    all_bytes_ += bytes;
    return records_.push({now, 0, static_cast<std::uint16_t>(bytes), 0, 1});
  }
  const std::int64_t index = lost_.top();
  Record& record = at(index);
  record.sent_ps = now;
  record.state = State::kInFlight;
  ++record.copies;
  lost_bytes_ -= record.bytes;
  later_copies_.emplace(deadline_of(record), index);
  prune_lost();
  return record;
}

std::optional<std::uint32_t> Scoreboard::acknowledge(std::int64_t index) {
  if (find(index) == nullptr || at(index).state == State::kDone) return std::nullopt;
  Record& record = at(index);
  const std::uint32_t message = record.message;
  if (std::exchange(record.state, State::kDone) == State::kLost) {
    lost_bytes_ -= record.bytes;
    prune_lost();
  } else {
    --in_flight_;
  }
  for (; !records_.empty() && records_.front().state == State::kDone; ++first_) records_.pop();
  return message;
}

bool Scoreboard::lose(std::int64_t index) {
  if (!is(State::kInFlight, index)) return false;
  at(index).state = State::kLost;
  --in_flight_;
  lost_bytes_ += at(index).bytes;
  lost_.push(index);
  return true;
}

void Scoreboard::prune_lost() {
  while (has_lost() && !is(State::kLost, lost_.top())) lost_.pop();
}

Scoreboard::Due Scoreboard::next_due() {
  const auto is_stale = [&](const Due& due) {
    return !is(State::kInFlight, due.second) || deadline_of(at(due.second)) != due.first;
  };
  while (!later_copies_.empty() && is_stale(later_copies_.top())) later_copies_.pop();
  const Due due = later_copies_.empty() ? Due{kNever, 0} : later_copies_.top();

  std::int64_t& index = oldest_first_copy_;
  for (index = std::max(index, first_); index < frontier(); ++index) {
    if (at(index).state == State::kInFlight && at(index).copies == 1)
      return std::min(due, {deadline_of(at(index)), index});
  }
  return due;
}

Picoseconds Scoreboard::deadline() { return next_due().first; }

std::optional<std::int64_t> Scoreboard::expire(Picoseconds now) {
  const auto [deadline_ps, index] = next_due();
  if (deadline_ps > now) return std::nullopt;
  at(index).timeouts = static_cast<std::uint16_t>(std::min(at(index).timeouts + 1, 0xFFFF));
  lose(index);
  return index;
}

}  // namespace weft::uet
