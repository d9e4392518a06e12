#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <weft/wire/control_frames.hpp>

namespace weft {

/// Wraps a count of blocks to 12 bits, as InfiniBand's credit totals do.
constexpr std::uint16_t wrap_credits(std::int64_t blocks) {
  return static_cast<std::uint16_t>(blocks & 0xFFF);
}

/// The maximum credits that a receiver advertises. It is half the counters' range, since a larger
/// difference would look negative.
constexpr std::int64_t kMaxCreditsAdvertised = 2048;

/// The sender's credit counters for one virtual lane.
class CreditSender {
 public:
  /// Starts in the state after link training, with the receiver's first advertisement already
  /// applied.
  explicit CreditSender(std::int64_t receiver_blocks)
      : credit_limit_(wrap_credits(std::min(receiver_blocks, kMaxCreditsAdvertised))) {}

  std::int64_t available() const { return wrap_credits(credit_limit_ - blocks_sent_); }
  void send(std::int64_t blocks) { blocks_sent_ = wrap_credits(blocks_sent_ + blocks); }

  /// Applies the credit limit (FCCL) of a flow-control packet, and returns the credits gained. The
  /// limit is a running total, so it makes up for any earlier update that was lost.
  std::int64_t set_limit(std::uint16_t credit_limit) {
    const std::int64_t before = available();
    credit_limit_ = credit_limit;
    return available() - before;
  }

  /// The total of blocks sent (FCTBS).
  std::uint16_t blocks_sent() const { return blocks_sent_; }

 private:
  std::uint16_t blocks_sent_ = 0;
  std::uint16_t credit_limit_;
};

/// The receiver's credit counters for one virtual lane.
class CreditReceiver {
 public:
  explicit CreditReceiver(std::int64_t buffer_blocks)
      : free_blocks_(static_cast<std::int32_t>(buffer_blocks)), advertised_(credit_limit()) {}

  /// Allocates buffer space for a packet. Returns false if there is none, which only a faulty
  /// sender can cause.
  bool receive(std::int64_t blocks) {
    if (blocks > free_blocks_) return false;
    free_blocks_ -= static_cast<std::int32_t>(blocks);
    blocks_received_ = wrap_credits(blocks_received_ + blocks);
    return true;
  }

  void release(std::int64_t blocks) { free_blocks_ += static_cast<std::int32_t>(blocks); }

  /// Applies the sender's total (FCTBS) from a flow-control packet. This returns the credits of
  /// packets that were lost.
  void synchronise(std::uint16_t blocks_sent) { blocks_received_ = blocks_sent; }

  /// The current credit limit (FCCL).
  std::uint16_t credit_limit() const {
    return wrap_credits(blocks_received_ +
                        std::min<std::int64_t>(free_blocks_, kMaxCreditsAdvertised));
  }

  bool update_pending() const { return credit_limit() != advertised_; }

  /// Returns the credit limit for a flow-control packet that is about to be sent.
  std::uint16_t advertise() { return advertised_ = credit_limit(); }

  std::int64_t free_blocks() const { return free_blocks_; }

 private:
  std::int32_t free_blocks_;
  std::uint16_t blocks_received_ = 0;  ///< ABR: adjusted blocks received
  std::uint16_t advertised_;
};

/// A port's credit counters: a sender and a receiver for each lane.
class CreditManager {
 public:
  CreditManager(std::int64_t own_blocks, std::int64_t peer_blocks) {
    lanes_.fill({CreditSender(peer_blocks), CreditReceiver(own_blocks)});
  }

  std::int64_t available(Lane lane) const { return lanes_[lane].sender.available(); }
  std::int64_t free_blocks(Lane lane) const { return lanes_[lane].receiver.free_blocks(); }
  bool update_pending(Lane lane) const { return lanes_[lane].receiver.update_pending(); }
  /// The credit limit that `advertise` would send.
  std::uint16_t credit_limit(Lane lane) const { return lanes_[lane].receiver.credit_limit(); }

  void send(Lane lane, std::int64_t blocks) { lanes_[lane].sender.send(blocks); }
  bool receive(Lane lane, std::int64_t blocks) { return lanes_[lane].receiver.receive(blocks); }
  void release(Lane lane, std::int64_t blocks) { lanes_[lane].receiver.release(blocks); }

  /// Applies a flow-control packet from the peer. With link retry no packet is lost permanently, so
  /// pass `may_lose_packets` as false: the FCTBS must then return no credits.
  void take_update(const CreditUpdate& update, bool may_lose_packets = true) {
    lanes_[update.lane].sender.set_limit(update.credit_limit);
    if (may_lose_packets) lanes_[update.lane].receiver.synchronise(update.blocks_sent);
  }

  /// Makes a flow-control packet for the peer.
  CreditUpdate advertise(Lane lane) {
    return {lane, lanes_[lane].sender.blocks_sent(), lanes_[lane].receiver.advertise()};
  }

 private:
  struct Ends {
    CreditSender sender{0};
    CreditReceiver receiver{0};
  };

  std::array<Ends, kNoLane> lanes_;
};

}  // namespace weft
