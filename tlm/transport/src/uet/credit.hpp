#pragma once

// Receiver-credit congestion control (RCCC). A sender states a target, which is the credit that it
// wants, and the receiver sends grants. Both are running totals, so a later one makes up for any
// that is lost.

#include <weft/base/waiting_line.hpp>
#include <weft/sim/timer.hpp>

#include "headers.hpp"
#include "uet_config.hpp"

namespace weft::uet {

/// A sender's credit. The sender starts with a full window of speculative credit, and loses what is
/// left of it when the first reply arrives.
class CreditAccount {
 public:
  explicit CreditAccount(Bytes max_bytes) : max_bytes_(max_bytes), credit_bytes_(max_bytes) {}

  bool has_credit() const { return credit_bytes_ > 0; }
  void spend(Bytes bytes) { credit_bytes_ -= bytes; }

  void on_reply() {
    if (std::exchange(is_speculating_, false)) credit_bytes_ = std::min<Bytes>(credit_bytes_, 0);
  }
  void on_grant(std::uint32_t total_units) {
    const std::int64_t total = std::max(granted_units_, unwrap(total_units, granted_units_));
    credit_bytes_ =
        std::min<Bytes>(max_bytes_, credit_bytes_ + (total - granted_units_) * kByteUnit);
    granted_units_ = total;
  }

  /// Returns the target to send, given how much data is waiting. If any is waiting, the target is
  /// at least `min_bytes` beyond what has been granted.
  CreditTarget ask(Bytes waiting_bytes, Bytes min_bytes) {
    const Bytes lacking = std::min(waiting_bytes, max_bytes_) - credit_bytes_;
    const Bytes wanted = waiting_bytes > 0 ? std::max(lacking, min_bytes) : Bytes{0};
    asked_units_ = std::max(asked_units_, granted_units_ + divide_up(wanted, kByteUnit));
    return {wrap(asked_units_)};
  }
  /// True if the sender has asked for credit that has not yet arrived.
  bool awaits_grant() const { return asked_units_ > granted_units_; }

 private:
  Bytes max_bytes_;
  Bytes credit_bytes_;
  std::int64_t granted_units_ = 0;
  std::int64_t asked_units_ = 0;
  bool is_speculating_ = true;
};

/// A receiver's record of one sender's credit.
struct CreditClaim {
  enum class Line : std::uint8_t { kNone, kWanting, kSatisfied };

  EndpointOwner& owner;
  std::int64_t spare_units;  ///< the maximum that is granted beyond the target
  std::int64_t target_units = 0;
  std::int64_t granted_units = 0;
  std::uint16_t entropy = 0;  ///< that of the sender's last packet, whose path is known to work
  Line line = Line::kNone;
  CreditClaim* ahead = nullptr;
  CreditClaim* behind = nullptr;
};

/// Grants credit to an adapter's senders, round robin, at the rate of the adapter's links. When no
/// sender is short of its target, the grants go to senders that have reached theirs, so that their
/// next message need not wait.
class CreditGranter {
 public:
  explicit CreditGranter(Shared& shared) : shared_(shared) {}

  void on_target(CreditClaim& claim, const CreditTarget& target, std::uint16_t entropy,
                 Picoseconds now);
  /// Sends the current total again. It answers a credit request, whose sender may have missed a
  /// grant.
  void repeat_grant(const CreditClaim& claim) const;
  void remove(CreditClaim& claim) { move(claim, CreditClaim::Line::kNone); }
  void on_timer(Picoseconds now);

 private:
  void move(CreditClaim& claim, CreditClaim::Line line);
  void grant(Picoseconds now);

  Shared& shared_;
  WaitingLine<CreditClaim> wanting_;
  WaitingLine<CreditClaim> satisfied_;
  Picoseconds next_turn_ps_ = 0;
  Timer timer_;
};

}  // namespace weft::uet
