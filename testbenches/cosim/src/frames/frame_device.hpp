#pragma once

#include <deque>

#include <weft/link/device.hpp>

#include "frame_packets.hpp"
#include "frame_port.hpp"
#include "frame_unit.hpp"

namespace weft {

/// A device whose inside is RTL that takes whole frames. It clocks the RTL in the fabric's time,
/// and is the MAC of each port. A derived class says what the frames mean.
class FrameDevice : public Device {
 public:
  void on_events(Picoseconds now, const std::vector<Event>& events) final;

  DeviceSnapshot snapshot(const BlockReport& block_report) const override;
  Activity activity() const override;
  /// Its packets, without the work of a snapshot.
  PacketAccount packets() const { return {packets_made_, packets_consumed_, packets_held()}; }
  void report(const BlockReport& block_report) const;

 protected:
  FrameDevice(const sc_core::sc_module_name& name, const DeviceContext& context,
              const std::vector<PortConfig>& ports, FrameUnit& unit);

  /// A packet is about to go in. This gives it its octets and its way, or else disposes of it and
  /// returns false.
  virtual bool begin_input(const FramePtr& frame, Picoseconds now) = 0;
  virtual void end_input(const InboundFrame& /*frame*/, Picoseconds /*now*/) {}
  /// The RTL says what it has done with the oldest frame of an input that has had no verdict.
  virtual void on_verdict(PortId /*port*/, unsigned /*code*/) {}
  /// Called every few edges while the clock runs, and when it starts again.
  virtual void tend_registers(RegisterBus& /*bus*/) {}
  /// The headers of a frame are out. Returns its packet, if that may start on the link at once.
  virtual std::optional<Packet> foresee(PortId /*port*/, const Octets& /*headers*/) { return {}; }
  /// All of it is out. The port may be one that has no link.
  virtual Departure judge(PortId port, const OutboundBytes& frame) = 0;

  /// The RTL has frames to pass on, or to answer.
  virtual bool owes_frames() const = 0;
  /// Those that should come out as they went in.
  virtual std::vector<FramePtr> frames_owed() const { return {}; }
  /// It has made no progress with those since this cycle, for all of its patience.
  virtual void on_silence(std::int64_t since_cycle) = 0;
  /// It may send something unasked, so its clock must not stop.
  virtual bool may_send() const { return false; }

  void note_progress() { progress_cycle_ = rtl_.cycle(); }
  /// Since one went in or came out.
  std::int64_t cycles_since_frame() const { return rtl_.cycle() - last_frame_cycle_; }
  void drop(PortId id, const Packet& packet, DropCause cause);
  void consume();
  /// Ends the run as a stall. `fault` has {} for the count of cycles.
  void stall(const std::string& fault);

  FrameUnit& unit_;
  RtlInstance& rtl_;

 private:
  enum ClockEvent : std::uint8_t { kEdge = kFirstDeviceEvent };

  void add_port(PortId id);
  void add_link(FramePort& added);

  // The registers.
  void set_up();
  std::vector<std::optional<std::uint64_t>> read_counters();

  // The links.
  void receive(PortId id, Slot slot, Picoseconds now);
  void admit(FramePort& at, const FramePtr& frame, Picoseconds now);
  void on_abort(PortId id, Slot slot) override;
  void serve_links(Picoseconds now);
  void pass_by(FramePort& from, Picoseconds now);

  // The clock.
  Picoseconds next_edge_ps() const { return rtl_.next_edge_ps() - reset_ps_; }
  void restart_clock(Picoseconds now);
  void run_edge();
  void review();
  bool has_work() const;
  bool is_held_up() const;
  void lose_patience();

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
  FramePtr passed_by_;  ///< the last packet that went round the design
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
