#pragma once

#include <map>

#include <weft/transport/reliability_config.hpp>

namespace weft {

/// The receiving half of a reliable connection: which packets have arrived. Under go-back-N it
/// takes them in order only; under selective recovery, in any order.
class Responder {
 public:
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

  /// A new packet must then be accepted or refused.
  Verdict judge(std::int64_t index);

  /// `count` is 1, or the number of responses that a read request asks for.
  void accept(std::int64_t index, std::int64_t count = 1);

  /// The caller sends a NAK of its own, so the gap that this leaves needs none.
  void refuse() { gap_is_known_ = true; }

  /// For an unreliable connection, which gives up on what it has missed.
  void skip_past(std::int64_t index) { expected_ = index + 1; }

  /// The first index that has not arrived.
  std::int64_t expected() const { return expected_; }
  bool has_gap() const { return !beyond_gap_.empty(); }

 private:
  std::int64_t expected_;
  bool is_selective_;
  bool gap_is_known_ = false;
  std::map<std::int64_t, std::int64_t> beyond_gap_;  ///< ranges that have arrived, first to end
};

}  // namespace weft
