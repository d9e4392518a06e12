#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include <weft/base/fifo.hpp>
#include <weft/base/units.hpp>

namespace weft::uet {

/// A sender's record of each packet from its oldest unacknowledged one on, with each packet's
/// timeout. It does not know the packets' contents.
class Scoreboard {
 public:
  enum class State : std::uint8_t { kInFlight, kLost, kDone };

  struct Record {
    Picoseconds sent_ps = 0;    ///< for the last copy, as are the entropy and the port
    std::uint32_t message = 0;  ///< the low bits of the message's serial number
    std::uint16_t bytes = 0;
    std::uint16_t entropy = 0;
    std::uint32_t copies = 0;
    std::uint16_t timeouts = 0;
    std::uint8_t port = 0;
    State state = State::kInFlight;
  };

  /// A packet's timeout doubles each time that it expires, up to this many times.
  static constexpr int kMaxDoublings = 10;

  Scoreboard(std::int64_t first_index, Picoseconds timeout_ps)
      : first_(first_index), oldest_first_copy_(first_index), timeout_ps_(timeout_ps) {}

  /// Every packet before this index is done.
  std::int64_t first() const { return first_; }
  /// The first index that has never been sent.
  std::int64_t frontier() const { return first_ + static_cast<std::int64_t>(records_.size()); }
  bool has_lost() const { return !lost_.empty(); }
  /// The index to send next: the lowest lost packet, or else the frontier.
  std::int64_t next() const { return has_lost() ? lost_.top() : frontier(); }
  std::int64_t packets_in_flight() const { return in_flight_; }
  Bytes lost_bytes() const { return lost_bytes_; }
  /// The bytes of all packets so far, each counted once, without those that are now marked as lost.
  Bytes sent_bytes() const { return all_bytes_ - lost_bytes_; }

  /// A packet's record, or null unless `first` <= index < `frontier`.
  const Record* find(std::int64_t index) const {
    const auto place = static_cast<std::size_t>(index - first_);
    return place < records_.size() ? &records_[place] : nullptr;
  }

  /// Records the sending of packet `next()`. The caller fills in the rest of the record.
  Record& send(Bytes bytes, Picoseconds now);
  /// Marks a packet as done, and returns its `message`. Returns nothing if the packet was already
  /// done.
  std::optional<std::uint32_t> acknowledge(std::int64_t index);
  /// Marks a packet as lost. Returns false, and does nothing, unless the packet was in flight.
  bool lose(std::int64_t index);

  Picoseconds deadline_of(const Record& record) const {
    return record.sent_ps + timeout_ps_ * (1 << std::min<int>(record.timeouts, kMaxDoublings));
  }
  /// When the next packet times out, or kNever.
  Picoseconds deadline();
  /// Marks one packet that has timed out as lost, and returns its index. Returns nothing if none
  /// has timed out.
  std::optional<std::int64_t> expire(Picoseconds now);

  void prefetch() const { records_.prefetch_ends(); }

 private:
  template <class Item>
  using MinHeap = std::priority_queue<Item, std::vector<Item>, std::greater<>>;
  /// A deadline, and the index of the packet that has it.
  using Due = std::pair<Picoseconds, std::int64_t>;

  Record& at(std::int64_t index) { return records_[static_cast<std::size_t>(index - first_)]; }
  bool is(State state, std::int64_t index) const {
    return find(index) != nullptr && find(index)->state == state;
  }
  void prune_lost();
  Due next_due();

  Fifo<Record> records_;
  std::int64_t first_;
  std::int64_t in_flight_ = 0;
  Bytes all_bytes_ = 0;
  Bytes lost_bytes_ = 0;
  MinHeap<std::int64_t> lost_;  ///< entries below the top may have been acknowledged since
  /// First copies are sent in order, so they time out in order and need no heap. No first copy
  /// before this index is in flight.
  std::int64_t oldest_first_copy_;
  MinHeap<Due> later_copies_;  ///< the deadlines of retransmissions; some are stale
  Picoseconds timeout_ps_;
};

}  // namespace weft::uet
