#pragma once

#include <deque>

#include <weft/link/device.hpp>

#include "frame_packets.hpp"
#include "frame_port.hpp"
#include "frame_unit.hpp"

namespace weft {

/// A device that contains RTL which takes whole frames. It clocks the RTL in the fabric's time, and
/// acts as the MAC of each port. A derived class decides what should happen to each frame.
class FrameDevice : public Device {
 public:
  void on_events(Picoseconds now, const std::vector<Event>& events) final;

  DeviceSnapshot snapshot(const BlockReport& block_report) const override;
  Activity activity() const override;
  /// Returns the account of packets, at less cost than a snapshot.
  PacketAccount packets() const { return {packets_made_, packets_consumed_, packets_held()}; }
  void report(const BlockReport& block_report) const;

 protected:
  FrameDevice(const sc_core::sc_module_name& name, const DeviceContext& context,
              const std::vector<PortConfig>& ports, FrameUnit& unit);

  /// Called before a packet goes into the RTL. It fills in the frame's octets and exits, or
  /// disposes of the packet and returns false.
  virtual bool begin_input(const FramePtr& frame, Picoseconds now) = 0;
  virtual void end_input(const InboundFrame& /*frame*/, Picoseconds /*now*/) {}
  /// Called when the RTL gives a verdict at an input. The verdict is for the oldest frame there
  /// that has had none.
  virtual void on_verdict(PortId /*port*/, unsigned /*code*/) {}
  /// Lets a derived class write registers. Called every few edges while the clock runs, and when
  /// the clock restarts.
  virtual void update_registers(RegisterBus& /*bus*/) {}
  /// Called when a frame's headers have come out. Returns its packet, if the packet may start on
  /// the link at once.
  virtual std::optional<Packet> foresee(PortId /*port*/, const Octets& /*headers*/) { return {}; }
  /// Called when a whole frame has come out, to decide what becomes of it. The port may have no
  /// link.
  virtual Departure judge(PortId port, const OutboundBytes& frame) = 0;

  /// True if the RTL has frames to forward or to answer.
  virtual bool owes_frames() const = 0;
  /// Returns the frames inside the RTL that should come out unchanged.
  virtual std::vector<FramePtr> frames_owed() const { return {}; }
  /// Called when the RTL has made no progress for `patience` cycles. Frames that went in by
  /// `since_cycle` are overdue.
  virtual void on_silence(std::int64_t since_cycle) = 0;
  /// True if the RTL may send a frame of its own accord, so that its clock must not stop.
  virtual bool may_send() const { return false; }

  void note_progress() { progress_cycle_ = rtl_.cycle(); }
  /// The cycles since a frame last went in or came out.
  std::int64_t cycles_since_frame() const { return rtl_.cycle() - last_frame_cycle_; }
  void drop(PortId id, const Packet& packet, DropCause cause);
  void consume();
  /// Ends the run as a stall. The `{}` in `problem` is replaced by the number of cycles.
  void stall(const std::string& problem);

  FrameUnit& unit_;
  RtlInstance& rtl_;

 private:
  enum ClockEvent : std::uint8_t { kEdge = kFirstDeviceEvent };

  void add_port(PortId id);
  void add_link(FramePort& added);

  std::vector<std::optional<std::uint64_t>> read_counters();

  // The links.
  void receive(PortId id, Slot slot, Picoseconds now);
  void admit(FramePort& at, const FramePtr& frame, Picoseconds now);
  void on_abort(PortId id, Slot slot) override;
  void serve_links(Picoseconds now);
  void bypass(FramePort& from, Picoseconds now);

  // The clock.
  Picoseconds next_edge_ps() const { return rtl_.next_edge_ps() - reset_ps_; }
  void restart_clock(Picoseconds now);
  void run_edge();
  void review();
  bool has_work() const;
  bool is_held_up() const;
  void report_timeout();

  // The pins.
  void drive_pins(ClockMask rising, Picoseconds now);
  void sample_inputs(ClockMask rising, Picoseconds now);
  void sample_output(FramePort& at, Picoseconds now);
  void feed(FramePort& at, Picoseconds now);
  LaneMask congested_lanes(PortId except) const;
  void drive_pause_pins();
  void finish_input(FramePort& at, const FramePtr& frame, Picoseconds now);
  void try_cut_through(FramePort& at);
  void finish_output(FramePort& at, Picoseconds now);
  bool pass_pause_frame(FramePort& at);
  void check_cut_through(FramePort& at, const Departure& departure, Picoseconds now);
  void check_pause_rule(const FramePort& at, const Packet& packet);
  void send(FramePort& at, Packet packet);

  std::deque<FramePort> ports_;
  FramePtr last_bypassed_;  ///< the last packet that bypassed the design
  std::size_t header_bytes_;
  Picoseconds reset_ps_ = 0;  ///< the RTL's own time when the fabric's is 0
  Picoseconds scheduled_edge_ps_ = 0;
  bool is_clocked_ = true;
  bool links_need_service_ = false;
  bool has_warned_of_malformed_ = false;
  int edges_to_review_ = 0;
  std::int64_t progress_cycle_ = 0;
  std::int64_t last_frame_cycle_ = 0;
  std::int64_t packets_made_ = 0;
  std::int64_t packets_consumed_ = 0;
};

}  // namespace weft
