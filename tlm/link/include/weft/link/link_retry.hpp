#pragma once

#include <weft/link/flow_control.hpp>

namespace weft {

/// One end of a link retry. It keeps the packets that the port sends, and sends them again if
/// the link corrupts them.
///
/// It acts by calling the port's `set_retry_frame_due`, `send_control`, `replay`,
/// `set_retry_timer`, `announce_flush` and `count_flushed`. A port with a retry checks each
/// packet's CRC before it accepts the packet, and so never cuts through.
class LinkRetry : public Block {
 public:
  /// Return false to hold back all new packets, for example when the replay buffer is full.
  virtual bool has_room() const = 0;
  /// The port starts to send a new packet. The retry may set its `link_sequence`, and keep a copy.
  virtual void on_send(Transfer& transfer, Lane lane, Picoseconds now) = 0;
  /// The device has stomped the CRC of the packet being sent, so the retry must set `is_corrupt` in
  /// its copy too.
  virtual void on_stomp() {}
  /// The port starts to send a flow-control frame. The retry may set its `link_sequence` to that of
  /// the next packet.
  virtual void on_control(LinkPhase /*phase*/, Transfer& /*transfer*/, bool /*is_corrupt*/,
                          Picoseconds /*now*/) {}

  /// Called when a retry frame is due and the wire is free. It must call the port's `replay` or
  /// `send_control` exactly once.
  virtual void send_frame(Picoseconds now) = 0;

  /// The peer has announced a packet. `on_arrival` follows for each packet, in the same order.
  virtual void on_announced(const Transfer& transfer) = 0;
  /// A packet has fully arrived. Return false to discard it. A discard is not counted as a drop,
  /// since the retry is responsible for delivering the packet.
  virtual bool on_arrival(bool is_corrupt, Picoseconds now) = 0;
  /// True if no packet before this sequence number can still arrive, so that the credits of missing
  /// packets may be freed. A retry that never abandons a packet need not override this.
  virtual bool is_settled_before(std::uint32_t /*link_sequence*/) const { return false; }

  /// Like FlowControl::on_frame, for frames of the phase kRetry.
  virtual void on_frame(const Transfer& transfer, Picoseconds tail_ps) = 0;
  /// A timer from `Port::set_retry_timer` has expired.
  virtual void on_timer(std::uint32_t argument, Picoseconds now) = 0;

  /// The number of packets kept for replay. The audit requires 0 once all traffic has drained.
  virtual std::int64_t packets_kept() const = 0;
  /// Like FlowControl::busy_until_ps.
  virtual Picoseconds busy_until_ps() const { return 0; }
  /// For traces: the bytes of one lane in the replay buffer.
  virtual Bytes bytes_kept(Lane /*lane*/) const { return 0; }
  virtual bool is_replaying() const { return false; }
};

/// The factory of a link retry. If its `make` is empty, the link has no retry.
using LinkRetryScheme = Scheme<LinkRetry, PortContext>;

/// The registry of link retries. Its names are the values of `link.retry_scheme`.
using LinkRetries = Registry<LinkRetryScheme(const Settings&)>;

}  // namespace weft
