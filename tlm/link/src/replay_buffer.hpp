#pragma once

#include <algorithm>
#include <array>

#include <weft/base/fifo.hpp>
#include <weft/wire/control_frames.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

/// Holds the packets that a port has sent and its peer has not yet acknowledged, in sequence order.
/// It also tracks the progress of a replay.
class ReplayBuffer {
 public:
  struct Entry {
    Packet packet;
    Lane lane = 0;
    Picoseconds first_sent_ps = 0;
    Picoseconds deadline_ps = 0;  ///< for the acknowledgement of its latest transmission
  };

  bool empty() const { return entries_.empty(); }
  std::int64_t packets() const { return static_cast<std::int64_t>(entries_.size()); }
  Bytes bytes() const { return bytes_; }
  Bytes bytes_of(Lane lane) const { return lane_bytes_[lane]; }
  Bytes peak_bytes() const { return peak_bytes_; }
  const Entry& oldest() const { return entries_.front(); }
  Entry& newest() { return entries_.back(); }
  std::uint32_t next_sequence() const { return wrap_link_counter(oldest_sequence_ + packets()); }

  /// Adds a packet. It must not be called during a replay.
  void keep(Entry entry) {
    count(entry, entry.packet.frame_bytes);
    peak_bytes_ = std::max(peak_bytes_, bytes_);
    entries_.push(std::move(entry));
  }

  /// Frees the packets before this sequence number, and returns true if there were any. A number
  /// from before a flush frees nothing.
  bool release_before(std::uint32_t sequence) {
    const std::int64_t released = wrap_link_counter(std::int64_t{sequence} - oldest_sequence_);
    if (released == 0 || released > packets()) return false;
    for (std::int64_t i = 0; i < released; ++i) {
      const Entry entry = entries_.pop();
      count(entry, -Bytes{entry.packet.frame_bytes});
    }
    oldest_sequence_ = sequence;
    left_to_replay_ = std::min(left_to_replay_, packets());
    return true;
  }

  /// Frees every packet, and returns the lanes that had any.
  LaneMask flush() {
    LaneMask lanes = 0;
    for (Lane lane = 0; lane < kEthernetPriorities; ++lane)
      lanes |= lane_bytes_[lane] > 0 ? lane_bit(lane) : LaneMask{0};
    release_before(next_sequence());
    return lanes;
  }

  void rewind() { left_to_replay_ = packets(); }
  bool is_replaying() const { return left_to_replay_ > 0; }
  /// The sequence number of the packet that `take_replay` returns next.
  std::uint32_t replay_sequence() const {
    return wrap_link_counter(next_sequence() - left_to_replay_);
  }
  Entry& take_replay() { return entries_[static_cast<std::size_t>(packets() - left_to_replay_--)]; }

 private:
  void count(const Entry& entry, Bytes change_bytes) {
    bytes_ += change_bytes;
    lane_bytes_[entry.lane] += change_bytes;
  }

  Fifo<Entry> entries_;
  std::uint32_t oldest_sequence_ = 0;
  std::int64_t left_to_replay_ = 0;  ///< how many of the newest packets are still to be replayed
  Bytes bytes_ = 0;
  Bytes peak_bytes_ = 0;
  std::array<Bytes, kEthernetPriorities> lane_bytes_{};
};

}  // namespace weft
