#include "gap_trial.hpp"

#include "frame_packets.hpp"
#include "recorder.hpp"

namespace weft {
namespace {

constexpr int kTrialFrames = 4;
/// The trial lasts this many cycles longer than its frames take on the link.
constexpr Cycles kTrialCycles = 4000;

/// Makes a full frame from host 0 at port 0, to host 1 at port 1.
FramePtr trial_frame(const FrameDesign& design, const Framing& framing, int number,
                     Picoseconds head_ps, Picoseconds wire_ps) {
  auto frame = std::make_shared<InboundFrame>();
  frame->packet =
      framing.packet_of(Operation::kWrite, ServiceType::kReliable, framing.mtu_bytes, 0);
  frame->packet.destination = frame->tdest = 1;
  frame->packet.sequence = number;
  frame->head_ps = head_ps;
  frame->tail_ps = head_ps + wire_ps;
  frame->wire_bytes = framing.largest_wire_bytes();
  frame->octets = encode(frame_for(*frame, framing));
  const AxisPins* input = design.ports.front().input->axis();
  frame->is_tdest_one_hot = input != nullptr && input->destination &&
                            input->destination->width() == static_cast<int>(design.ports.size());
  return frame;
}

/// Times the frames of one output from their headers to their ends.
struct TrialOutput {
  std::unique_ptr<StreamMonitor> monitor;
  ClockMask clock;
  Picoseconds period_ps;
  Picoseconds headers_ps = kNever;

  /// If a frame ends now, returns how long it took, minus one cycle.
  std::optional<Picoseconds> sample(Picoseconds now, std::size_t header_bytes) {
    const StreamMonitor::Progress progress = monitor->sample(now);
    if (progress == StreamMonitor::Progress::kNone) return std::nullopt;
    if (monitor->frame().octets.size() >= header_bytes) headers_ps = std::min(headers_ps, now);
    if (progress != StreamMonitor::Progress::kEnd) return std::nullopt;
    return now - std::min(now, std::exchange(headers_ps, kNever)) - period_ps;
  }
};

}  // namespace

bool leaves_gaps(const FrameUnit& unit, const Framing& framing, BitsPerSecond rate,
                 const Scheduler& scheduler) {
  const std::vector<DesignPort>& ports = unit.design.ports;
  const auto keeps_up = [&](const StreamPins& pins) {
    return count_of(unit.design.rtl.frequency(pins.clock)) * pins.data().width() >= count_of(rate);
  };
  if (unit.options.stores_output || unit.options.allowed.change || ports.size() < 2 ||
      ports[1].output->axis() == nullptr || !keeps_up(*ports[0].input) ||
      !keeps_up(*ports[1].output))
    return false;

  const Muted muted;
  FrameDesign spare(unit.table, unit.options, rate, unit.usual_clock, /*window_cycles=*/0);
  RtlInstance& rtl = spare.rtl;
  const StreamContext input{rtl, *spare.ports[0].input, framing, rate};
  const auto driver = make_driver(input);
  std::vector<TrialOutput> outputs;
  for (const DesignPort& port : spare.ports) {
    if (!port.output) continue;
    const StreamContext output{rtl, *port.output, framing, rate};
    outputs.push_back(
        {make_monitor(output), ClockMask{1} << port.output->clock, output.period_ps()});
  }
  rtl.reset(scheduler, FrameDesign::kResetCycles);
  spare.write_registers(unit.setup_writes);

  const Picoseconds start_ps = rtl.time_ps();
  const Picoseconds wire_ps = time_to_send(framing.largest_wire_bytes(), rate);
  const Picoseconds end_ps =
      start_ps + kTrialFrames * wire_ps + Clock(rtl.frequency()).time_of(kTrialCycles);
  int started = 0;
  int ended = 0;
  for (; ended < kTrialFrames && rtl.next_edge_ps() < end_ps && !rtl.has_failed(); rtl.run_edge()) {
    const Picoseconds now = rtl.next_edge_ps();
    const ClockMask rising = rtl.rising_clocks();
    const bool takes_input = (rising >> input.pins.clock & 1U) != 0;
    if (takes_input && !driver->frame() && started < kTrialFrames) {
      driver->start(trial_frame(spare, framing, started, start_ps + started * wire_ps, wire_ps),
                    now);
      ++started;
    }
    if (takes_input) driver->drive(now);
    for (TrialOutput& output : outputs) {
      if ((rising & output.clock) != 0) output.monitor->drive(now, /*has_room=*/true);
    }
    rtl.settle();
    if (takes_input) driver->sample();
    for (TrialOutput& output : outputs) {
      if ((rising & output.clock) == 0) continue;
      const auto taken_ps = output.sample(now, identifying_bytes(framing));
      if (taken_ps > wire_ps) return true;
      ended += taken_ps ? 1 : 0;
    }
  }
  return false;
}

}  // namespace weft
