#pragma once

#include <weft/link/flow_control.hpp>

namespace weft {

/// One end of a link-level retry: it keeps the packets that the port sends, and sends them again if
/// the link corrupts them. It acts through the port's `set_retry_frame_due`, `send_control`,
/// `replay`, `set_retry_timer`, and the calls for a flush. A port that has one checks each packet's
/// CRC first, and so never cuts through.
class LinkRetry : public Block {
 public:
  /// False holds all new packets back, as when the replay buffer is full.
  virtual bool has_room() const = 0;
  /// A new packet starts out. It may be given its `link_sequence`, and copied.
  virtual void on_send(Transfer& transfer, Lane lane, Picoseconds now) = 0;
  /// The device has spoilt that packet on its way out, so its copy must be marked `is_corrupt` too.
  virtual void on_stomp() {}
  /// A frame of the flow control starts out. It may be given the next packet's `link_sequence`.
  virtual void on_control(LinkPhase /*phase*/, Transfer& /*transfer*/, bool /*is_corrupt*/,
                          Picoseconds /*now*/) {}

  /// A frame is due and the wire is free. It must call the port's `replay` or `send_control` once.
  virtual void send_frame(Picoseconds now) = 0;

  /// The peer has announced a packet. `on_arrival` follows for each, in the same order.
  virtual void on_announced(const Transfer& transfer) = 0;
  /// The packet is in. False discards it, which is no drop: the retry answers for it.
  virtual bool on_arrival(bool is_corrupt, Picoseconds now) = 0;
  /// True if no packet before this number can still come, so that the credits of those that are
  /// missing may be freed. A retry that never gives a packet up need not say.
  virtual bool is_settled_before(std::uint32_t /*link_sequence*/) const { return false; }

  /// As for FlowControl, with the frames of the phase kRetry.
  virtual void on_frame(const Transfer& transfer, Picoseconds tail_ps) = 0;
  virtual void on_timer(std::uint32_t argument, Picoseconds now) = 0;

  /// How many packets it keeps for replay. The audit wants none once all traffic has drained.
  virtual std::int64_t packets_kept() const = 0;
  /// As for FlowControl.
  virtual Picoseconds busy_until_ps() const { return 0; }
  /// For traces.
  virtual Bytes bytes_kept(Lane /*lane*/) const { return 0; }
  virtual bool is_replaying() const { return false; }
};

/// With no `make`, a link has no retry.
using LinkRetryScheme = Scheme<LinkRetry, PortContext>;

/// The values of `link.retry_scheme`.
using LinkRetries = Registry<LinkRetryScheme(const Settings&)>;

}  // namespace weft
