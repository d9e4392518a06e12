#pragma once

#include <cstdint>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// Packet sequence numbers are 24 bits on the wire.
constexpr std::uint32_t wrap_sequence(std::int64_t count) {
  return static_cast<std::uint32_t>(count & 0xFFFFFF);
}

/// Two sequence numbers can be ordered only while they are less than half the range apart.
constexpr std::int64_t kSequenceWindow = std::int64_t{1} << 23;

struct ReliabilityConfig {
  std::int64_t ack_every = 1;
  Picoseconds ack_timeout_ps = kMillisecond;
  std::int64_t retries = 7;

  static ReliabilityConfig from(const Settings& settings);
};

/// The sending half of a reliable connection, with go-back-N recovery. It numbers packets from 0
/// without wrapping, and knows nothing of what they hold.
class Requester {
 public:
  struct Sent {
    std::uint32_t sequence;
    bool wants_ack;
    bool is_repeat;
  };

  explicit Requester(const ReliabilityConfig& config) : config_(config) {}

  void append(std::int64_t packets) { appended_ += packets; }

  bool has_packet() const { return next_ < appended_ && next_ - acknowledged_ < kSequenceWindow; }

  /// Sends packet `next()`. The last of a message always asks for an acknowledgement.
  Sent send(bool ends_message, Picoseconds now);

  /// Everything up to and including `sequence` has arrived.
  void on_ack(std::uint32_t sequence, Picoseconds now);

  /// Everything before `sequence` has arrived, and that packet has not.
  void on_nak(std::uint32_t sequence, Picoseconds now);

  /// To be called at the deadline. Goes back, or returns false if the retries are used up.
  bool on_timeout();

  /// kNever unless an acknowledgement is owed. Each one that arrives restarts the timer.
  Picoseconds deadline() const { return deadline_ps_; }

  std::int64_t appended() const { return appended_; }
  std::int64_t next() const { return next_; }
  std::int64_t acknowledged() const { return acknowledged_; }

 private:
  bool acknowledge_before(std::uint32_t sequence, Picoseconds now);
  void go_back();

  std::int64_t appended_ = 0;
  std::int64_t next_ = 0;
  std::int64_t acknowledged_ = 0;
  std::int64_t ever_sent_ = 0;
  std::int64_t asked_for_ = 0;  ///< packets up to the last one that wanted an acknowledgement
  Picoseconds deadline_ps_ = kNever;
  std::int64_t timeouts_ = 0;  ///< since the last progress
  ReliabilityConfig config_;
};

/// The receiving half: takes packets in order only.
class Responder {
 public:
  enum class Verdict : std::uint8_t {
    kAccept,
    kDuplicate,  ///< acknowledge it again, since the first acknowledgement may be lost
    kNewGap,     ///< discard it and send a NAK
    kKnownGap,   ///< discard it; the NAK has been sent
  };

  Verdict receive(std::uint32_t sequence);

  /// What a NAK carries; an acknowledgement carries the number before.
  std::uint32_t expected() const { return expected_; }

 private:
  std::uint32_t expected_ = 0;
  bool gap_reported_ = false;
};

}  // namespace weft
