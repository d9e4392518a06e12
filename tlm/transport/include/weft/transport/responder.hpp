#pragma once

#include <map>

#include <weft/transport/reliability_config.hpp>

namespace weft {

/// The receiving half of a reliable connection, which tracks the packets that have arrived. Under
/// go-back-N it accepts packets only in order. Under selective recovery it accepts them in any
/// order.
class Responder {
 public:
  /// What to do with an arriving packet.
  enum class Verdict : std::uint8_t {
    kNew,
    kDuplicate,  ///< acknowledge it again, since the first acknowledgement may be lost
    kNewGap,     ///< discard it and send a NAK
    kKnownGap,   ///< discard it; the NAK has been sent
  };

  explicit Responder(const ReliabilityConfig& config)
      : expected_(config.first_index), is_selective_(config.is_selective) {}

  std::int64_t index_of(std::uint32_t sequence) const {
    return unwrap_sequence(sequence, expected_);
  }

  /// Classifies an arriving packet. After kNew, the caller must call `accept` or `refuse`.
  Verdict judge(std::int64_t index);

  /// Accepts a packet. `count` is 1, or the number of responses that a read request asks for.
  void accept(std::int64_t index, std::int64_t count = 1);

  /// Refuses a packet. The caller sends a NAK for it, so the gap that it leaves causes no second
  /// NAK.
  void refuse() { gap_is_known_ = true; }

  /// Skips any missing packets up to this index. It is for an unreliable connection, which does not
  /// recover them.
  void skip_past(std::int64_t index) { expected_ = index + 1; }

  /// The first index that has not arrived.
  std::int64_t expected() const { return expected_; }
  bool has_gap() const { return !beyond_gap_.empty(); }

 private:
  std::int64_t expected_;
  bool is_selective_;
  bool gap_is_known_ = false;
  /// the ranges that have arrived: first index to end index
  std::map<std::int64_t, std::int64_t> beyond_gap_;
};

}  // namespace weft
