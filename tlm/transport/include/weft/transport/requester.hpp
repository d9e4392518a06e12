#pragma once

#include <memory>

#include <weft/transport/reliability_config.hpp>

namespace weft {

/// The sending half of a reliable connection. It decides which packet to send next and tracks which
/// packets are done, without knowing their contents.
///
/// Packets are identified by index (see `wrap_sequence`). A read takes one index per response, and
/// is done only when those responses have arrived. Any other packet is done when it is
/// acknowledged.
class Requester {
 public:
  /// What the caller must know about a packet that it is sending.
  struct Sent {
    bool wants_ack;
    bool is_repeat;
  };

  /// Makes a requester with the configured recovery. The configuration must outlive the requester.
  static std::unique_ptr<Requester> make(const ReliabilityConfig& config);

  virtual ~Requester() = default;

  /// The index to send next. It is `frontier()` unless a packet must be retransmitted.
  virtual std::int64_t next() const = 0;

  /// How many indices, from `next()` and before `end`, one read request should ask for.
  virtual std::int64_t run_length(std::int64_t end) const { return end - next(); }

  /// Records the sending of packet `next()`. The last packet of a message always asks for an
  /// acknowledgement.
  Sent send(bool ends_message, Picoseconds now);
  Sent send_read_request(std::int64_t count, Picoseconds now);

  /// The contents of an acknowledgement or a NAK.
  struct Answer {
    std::uint32_t expected;      ///< every packet before this PSN has reached the responder
    std::uint32_t answered = 0;  ///< the PSN of the packet that caused this answer
    Picoseconds sent_ps = 0;     ///< when that copy of the packet was sent
  };

  virtual void on_ack(const Answer& answer, Picoseconds now) = 0;

  /// Takes a NAK: the responder did not accept the packet `answered`.
  virtual void on_nak(const Answer& answer, Picoseconds now) = 0;

  /// Takes a read response. Returns true if its data is to be written to memory.
  virtual bool on_read_response(std::int64_t index, Picoseconds now) = 0;

  /// When `on_timer` is next needed, or kNever.
  virtual Picoseconds deadline() const { return timeout_ps_; }

  enum class Expiry : std::uint8_t { kNone, kTimeout, kOutOfRetries };
  virtual Expiry on_timer(Picoseconds now);

  /// Stops the timeout while the queue pair waits after a receiver-not-ready NAK.
  void hold_timer() { timeout_ps_ = kNever; }

  /// Every packet before this index is done.
  std::int64_t done() const { return done_; }
  /// The first index that has never been sent.
  std::int64_t frontier() const { return frontier_; }
  std::int64_t index_of(std::uint32_t sequence) const { return unwrap_sequence(sequence, done_); }

 protected:
  explicit Requester(const ReliabilityConfig& config)
      : config_(config), done_(config.first_index), frontier_(done_), awaited_(done_) {}

  virtual void note_sent(std::int64_t index, std::int64_t count, bool is_read, bool is_repeat,
                         Picoseconds now) = 0;

  /// Marks every packet that is not done for retransmission, as after a timeout.
  virtual void repeat_all() = 0;

  /// Advances `done()`, and restarts the timeout if an acknowledgement is still awaited.
  void note_progress(std::int64_t done, Picoseconds now);

  /// Stops the timeout. No acknowledgement is awaited until a packet is sent again.
  void forget_awaited();

  const ReliabilityConfig& config() const { return config_; }

 private:
  Sent send(std::int64_t count, bool is_read, bool must_be_answered, Picoseconds now);

  const ReliabilityConfig& config_;
  std::int64_t done_;
  std::int64_t frontier_;
  std::int64_t awaited_;  ///< one past the last index that has asked for an acknowledgement
  Picoseconds timeout_ps_ = kNever;
  std::int64_t timeouts_ = 0;  ///< since the last progress
};

/// Makes a requester that retransmits everything from a lost packet on.
std::unique_ptr<Requester> make_go_back_n(const ReliabilityConfig& config);
/// Makes a requester that retransmits only the lost packets.
std::unique_ptr<Requester> make_selective_repeat(const ReliabilityConfig& config);

}  // namespace weft
