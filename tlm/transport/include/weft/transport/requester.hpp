#pragma once

#include <memory>

#include <weft/transport/reliability_config.hpp>

namespace weft {

/// The sending half of a reliable connection: which packet to send next, and which are done. It
/// knows nothing of what packets hold. A read takes one index for each response, and is done only
/// when those have arrived; any other packet is done when it is acknowledged.
class Requester {
 public:
  struct Sent {
    bool wants_ack;
    bool is_repeat;
  };

  /// With the recovery that the configuration names, which must outlive the requester.
  static std::unique_ptr<Requester> make(const ReliabilityConfig& config);

  virtual ~Requester() = default;

  /// The index to send next. It is `frontier()` unless something is to be repeated.
  virtual std::int64_t next() const = 0;

  /// How many indices from `next()` on, and before `end`, one read request should ask for.
  virtual std::int64_t run_length(std::int64_t end) const { return end - next(); }

  /// Sends packet `next()`. The last of a message always asks for an acknowledgement.
  Sent send(bool ends_message, Picoseconds now);
  Sent send_read_request(std::int64_t count, Picoseconds now);

  /// What an acknowledgement or a NAK says.
  struct Answer {
    std::uint32_t expected;      ///< everything before this has reached the responder
    std::uint32_t answered = 0;  ///< the packet that called for the answer
    Picoseconds sent_ps = 0;     ///< when that copy of it started out
  };

  virtual void on_ack(const Answer& answer, Picoseconds now) = 0;

  /// The responder did not take the packet that it answers.
  virtual void on_nak(const Answer& answer, Picoseconds now) = 0;

  /// Returns true if the response's data is to be placed.
  virtual bool on_read_response(std::int64_t index, Picoseconds now) = 0;

  /// When `on_timer` is next needed, or kNever.
  virtual Picoseconds deadline() const { return timeout_ps_; }

  enum class Expiry : std::uint8_t { kNone, kTimeout, kOutOfRetries };
  virtual Expiry on_timer(Picoseconds now);

  /// Stops the timeout while the queue pair sits out a receiver-not-ready NAK.
  void hold_timer() { timeout_ps_ = kNever; }

  /// All before this index are done.
  std::int64_t done() const { return done_; }
  /// The first index that has never been sent.
  std::int64_t frontier() const { return frontier_; }
  std::int64_t index_of(std::uint32_t sequence) const { return unwrap_sequence(sequence, done_); }

 protected:
  explicit Requester(const ReliabilityConfig& config)
      : config_(config), done_(config.first_index), frontier_(done_), awaited_(done_) {}

  virtual void note_sent(std::int64_t index, std::int64_t count, bool is_read, bool is_repeat,
                         Picoseconds now) = 0;

  /// After a timeout: all that is not done is to be sent again.
  virtual void repeat_all() = 0;

  /// Moves `done()` on, and restarts the timeout if an answer is still owed.
  void note_progress(std::int64_t done, Picoseconds now);

  /// No answer is owed until something is sent again.
  void forget_awaited();

  const ReliabilityConfig& config() const { return config_; }

 private:
  Sent send(std::int64_t count, bool is_read, bool must_be_answered, Picoseconds now);

  const ReliabilityConfig& config_;
  std::int64_t done_;
  std::int64_t frontier_;
  std::int64_t awaited_;  ///< past the last index that has asked for an answer
  Picoseconds timeout_ps_ = kNever;
  std::int64_t timeouts_ = 0;  ///< since the last progress
};

std::unique_ptr<Requester> make_go_back_n(const ReliabilityConfig& config);
std::unique_ptr<Requester> make_selective_repeat(const ReliabilityConfig& config);

}  // namespace weft
