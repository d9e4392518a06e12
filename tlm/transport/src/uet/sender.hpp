#pragma once

#include "credit.hpp"
#include "pacer.hpp"
#include "transmitter.hpp"

namespace weft::uet {

/// The sending half of a RUD or ROD connection. It processes ACKs and NACKs, and releases packets
/// as congestion control allows.
class Sender {
 public:
  /// Everything that is passed by reference must outlive this object.
  Sender(Shared& shared, EndpointOwner& owner, DeliveryMode mode);

  Transmitter& transmitter() { return transmitter_; }
  const Transmitter& transmitter() const { return transmitter_; }
  Bytes max_window_bytes() const { return max_window_bytes_; }

  /// These three implement the functions of Endpoint that have the same names.
  void update(Picoseconds now);
  TxDescriptor packetize(Picoseconds now);
  SendLimits limits(Picoseconds now) const {
    return pacer_.limits(control_.get(), line_rate_, now);
  }

  /// These three return false if the packet is not a valid reply to anything that was sent.
  bool on_ack(const Packet& ack, Picoseconds now);
  bool on_nack(const Packet& nack, Picoseconds now);
  bool on_credit(const Packet& credit, Picoseconds now);
  /// All the data of a read has been written to memory.
  void on_read_landed(std::int64_t serial, Picoseconds now);
  /// Handles the timer kRecoveryDue.
  void on_timer(Picoseconds now);

  void prefetch() const;

 private:
  const Scoreboard& scoreboard() const { return transmitter_.scoreboard(); }
  /// The result may be negative, since the receiver rounds its count up.
  Bytes in_flight_bytes() const { return scoreboard().sent_bytes() - received_units_ * kByteUnit; }
  Bytes window_bytes() const { return control_ ? control_->window_bytes() : Bytes{kUnlimited}; }
  bool fits_window() const { return in_flight_bytes() <= window_bytes() - shared_.packet_bytes; }
  bool is_recovering() const { return scoreboard().first() < recovery_end_; }
  bool may_send() const;

  void note_reply(Picoseconds now);
  void notify_loss(LossInfo loss);
  void acknowledge_all(const AckState& state, std::int64_t trigger, Picoseconds now);
  void go_back(std::int64_t index, Picoseconds now);
  [[gnu::noinline]] void wait_for_receiver(const Packet& nack, Picoseconds now);

  [[gnu::noinline]] void infer_losses(const Packet& ack, const AckState& state, Picoseconds now);
  void probe_in(Picoseconds delay_ps, Picoseconds now);
  void probe(Picoseconds now);

  CreditTarget ask_for_credit();
  [[gnu::noinline]] void request_credit(Picoseconds now);

  Shared& shared_;
  EndpointOwner& owner_;
  std::unique_ptr<CongestionControl> control_;
  BitsPerSecond line_rate_;
  std::int64_t received_units_ = 0;
  bool is_ordered_;
  bool infers_losses_;
  bool has_had_reply_ = false;
  Pacer pacer_;
  std::int64_t recovery_end_ = 0;  ///< the frontier when recovery began
  Transmitter transmitter_;

  std::optional<CreditAccount> credit_;
  Picoseconds credit_request_ps_ = kNever;
  Bytes max_window_bytes_;
  std::int64_t rnr_naks_ = 0;  ///< since a packet was last acknowledged

  Picoseconds min_round_trip_ps_;
  Picoseconds probe_ps_ = kNever;
  int idle_probes_ = 0;  ///< since a packet was last acknowledged
  std::int64_t recovery_next_ = 0;
  /// packets sent after this time are not part of this recovery
  Picoseconds suspect_before_ps_ = 0;
};

}  // namespace weft::uet
