#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <weft/wire/control_frames.hpp>

namespace weft {

/// InfiniBand counts blocks in 12-bit totals that wrap.
constexpr std::uint16_t wrap_credits(std::int64_t blocks) {
  return static_cast<std::uint16_t>(blocks & 0xFFF);
}

/// Half of the counters' range: any more could not be told from a deficit.
constexpr std::int64_t kMaxCreditsAdvertised = 2048;

/// The sending end of one virtual lane.
class CreditSender {
 public:
  /// Starts as link training leaves it, with the receiver's first advertisement in hand.
  explicit CreditSender(std::int64_t receiver_blocks)
      : credit_limit_(wrap_credits(std::min(receiver_blocks, kMaxCreditsAdvertised))) {}

  std::int64_t available() const { return wrap_credits(credit_limit_ - blocks_sent_); }
  void send(std::int64_t blocks) { blocks_sent_ = wrap_credits(blocks_sent_ + blocks); }

  /// Takes the FCCL of a flow-control packet. It is a total, so it makes up for any lost before.
  /// Returns the credits gained.
  std::int64_t set_limit(std::uint16_t credit_limit) {
    const std::int64_t before = available();
    credit_limit_ = credit_limit;
    return available() - before;
  }

  /// FCTBS.
  std::uint16_t blocks_sent() const { return blocks_sent_; }

 private:
  std::uint16_t blocks_sent_ = 0;
  std::uint16_t credit_limit_;
};

/// The receiving end of one virtual lane.
class CreditReceiver {
 public:
  explicit CreditReceiver(std::int64_t buffer_blocks)
      : free_blocks_(static_cast<std::int32_t>(buffer_blocks)), advertised_(credit_limit()) {}

  /// Takes room for a packet. False if there is none, which only a faulty sender can cause.
  bool receive(std::int64_t blocks) {
    if (blocks > free_blocks_) return false;
    free_blocks_ -= static_cast<std::int32_t>(blocks);
    blocks_received_ = wrap_credits(blocks_received_ + blocks);
    return true;
  }

  void release(std::int64_t blocks) { free_blocks_ += static_cast<std::int32_t>(blocks); }

  /// Takes the FCTBS of a flow-control packet, which gives back the credit of lost packets.
  void synchronise(std::uint16_t blocks_sent) { blocks_received_ = blocks_sent; }

  /// FCCL.
  std::uint16_t credit_limit() const {
    return wrap_credits(blocks_received_ +
                        std::min<std::int64_t>(free_blocks_, kMaxCreditsAdvertised));
  }

  bool update_pending() const { return credit_limit() != advertised_; }

  /// The FCCL for a flow-control packet that is about to go.
  std::uint16_t advertise() { return advertised_ = credit_limit(); }

  std::int64_t free_blocks() const { return free_blocks_; }

 private:
  std::int32_t free_blocks_;
  std::uint16_t blocks_received_ = 0;  ///< ABR
  std::uint16_t advertised_;
};

/// Both ends of a port's credits, by lane.
class CreditManager {
 public:
  CreditManager(std::int64_t own_blocks, std::int64_t peer_blocks) {
    lanes_.fill({CreditSender(peer_blocks), CreditReceiver(own_blocks)});
  }

  std::int64_t available(Lane lane) const { return lanes_[lane].sender.available(); }
  std::int64_t free_blocks(Lane lane) const { return lanes_[lane].receiver.free_blocks(); }
  bool update_pending(Lane lane) const { return lanes_[lane].receiver.update_pending(); }
  /// The FCCL that `advertise` would give.
  std::uint16_t credit_limit(Lane lane) const { return lanes_[lane].receiver.credit_limit(); }

  void send(Lane lane, std::int64_t blocks) { lanes_[lane].sender.send(blocks); }
  bool receive(Lane lane, std::int64_t blocks) { return lanes_[lane].receiver.receive(blocks); }
  void release(Lane lane, std::int64_t blocks) { lanes_[lane].receiver.release(blocks); }

  /// Takes a flow-control packet from the peer. Under a link retry no packet is lost for good, so
  /// its FCTBS must give no credit back.
  void take_update(const CreditUpdate& update, bool may_lose_packets = true) {
    lanes_[update.lane].sender.set_limit(update.credit_limit);
    if (may_lose_packets) lanes_[update.lane].receiver.synchronise(update.blocks_sent);
  }

  /// Makes one for the peer.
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
