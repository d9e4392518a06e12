// What a FrameDevice does at an edge of the RTL's clocks.

#include <algorithm>

#include <weft/wire/packet_frames.hpp>

#include "frame_device.hpp"

namespace weft {
namespace {

/// The size of a PFC frame without its FCS.
constexpr std::size_t kPauseFrameBytes = 60;

}  // namespace

void FrameDevice::run_edge() {
  const Picoseconds now = next_edge_ps();
  const ClockMask rising = rtl_.rising_clocks();
  drive_pins(rising, now);
  rtl_.settle();
  if (unit_.vectors) unit_.vectors->note_edge();
  if (unit_.design.registers) unit_.design.registers->sample();
  sample_inputs(rising, now);
  for (FramePort& at : ports_) {
    if ((rising & at.output_clock) != 0) sample_output(at, now);
  }
  rtl_.run_edge();
  if (--edges_to_review_ <= 0) review();
  if (unit_.vectors && rtl_.has_failed()) unit_.vectors->note_failure(frames_owed());
}

void FrameDevice::drive_pins(ClockMask rising, Picoseconds now) {
  for (FramePort& at : ports_) {
    if ((rising & at.input_clock) != 0) {
      if (at.receiver && !at.receiver->is_empty()) feed(at, now);
      at.driver->drive(now);
    }
    if ((rising & at.output_clock) != 0)
      at.monitor->drive(now, !at.transmitter || at.transmitter->waiting_bytes() <= at.room_bytes);
  }
  if ((rising & ports_.front().input_clock) != 0) drive_pause_pins();
  if (unit_.design.registers) unit_.design.registers->drive();
}

void FrameDevice::sample_inputs(ClockMask rising, Picoseconds now) {
  const bool is_output_held = std::any_of(ports_.begin(), ports_.end(), [](const FramePort& at) {
    return at.monitor && at.monitor->is_refusing();
  });
  for (FramePort& at : ports_) {
    if ((rising & at.input_clock) == 0) continue;
    if (!is_output_held && at.driver->is_offering()) at.limiting_ps += at.input_period_ps;
    if (const FramePtr frame = at.driver->sample()) finish_input(at, frame, now);
    if (const auto& verdict = unit_.design.ports[at.id].verdict;
        verdict && verdict->valid.get() != 0)
      on_verdict(at.id, static_cast<unsigned>(verdict->code.get()));
  }
}

void FrameDevice::sample_output(FramePort& at, Picoseconds now) {
  const StreamMonitor::Progress progress = at.monitor->sample(now);
  if (progress == StreamMonitor::Progress::kBytes && at.passage == FramePort::Passage::kUndecided)
    try_cut_through(at);
  if (progress != StreamMonitor::Progress::kEnd) return;
  finish_output(at, now);
  if (unit_.vectors && !rtl_.has_failed()) unit_.vectors->note_frame(at.id, at.monitor->frame());
}

// The way in.

void FrameDevice::feed(FramePort& at, Picoseconds now) {
  if (at.driver->frame()) return;
  const PausePins& pause_pins = unit_.design.pause_pins;
  LaneMask held = at.design_pfc != nullptr ? 0 : congested_lanes(at.id);
  if (at.design_pfc == nullptr && pause_pins.received)
    held |= static_cast<LaneMask>(pause_pins.received->get() & first_lanes(kEthernetPriorities));

  while (FramePtr frame = at.receiver->take(held, now)) {
    unit_.totals.was_offered_any = true;
    frame->first_cycle = rtl_.cycle() + 1;
    frame->rate = at.input_rate;
    if (now < frame->tail_ps) frame->rate = std::min(frame->rate, port(at.id).rate());
    if (frame->pause) {
      frame->octets = encode(MacControlFrame{mac_of(unit_.neighbours[at.id]), *frame->pause});
      return at.driver->start(std::move(frame), now);
    }
    // On AXI-Stream the transactor is the MAC, so the transactor checks the FCS.
    if (frame->packet.is_corrupt && unit_.design.ports[at.id].input->axis() != nullptr) {
      drop(at.id, frame->packet, DropCause::kLinkLoss);
    } else if (begin_input(frame, now)) {
      return at.driver->start(std::move(frame), now);
    }
    at.receiver->release(*frame);
    links_need_service_ = true;
  }
}

LaneMask FrameDevice::congested_lanes(PortId except) const {
  LaneMask lanes = 0;
  for (PortId id = 0; id < port_count(); ++id) {
    if (id != except) lanes |= ports_[id].transmitter->congested_lanes();
  }
  return lanes;
}

/// Drives the pause pins of an RTL MAC, whose client is at port 0.
void FrameDevice::drive_pause_pins() {
  const PausePins& pins = unit_.design.pause_pins;
  if (pins.wanted)
    pins.wanted->set(ports_.front().transmitter->congested_lanes() & link().pfc_priorities);
  if (!pins.received || !pins.acknowledged) return;
  const FramePtr& sending = ports_.front().driver->frame();
  pins.acknowledged->set(
      without(static_cast<LaneMask>(pins.received->get()), sending ? lane_bit(sending->lane) : 0));
}

void FrameDevice::finish_input(FramePort& at, const FramePtr& frame, Picoseconds now) {
  ++unit_.totals.frames_in;
  last_frame_cycle_ = rtl_.cycle();
  if (frame->pause) return at.design_pfc->on_taken(*frame->pause, now);
  frame->is_whole = true;
  at.receiver->release(*frame);
  links_need_service_ = true;
  end_input(*frame, now);
}

// The way out.

void FrameDevice::try_cut_through(FramePort& at) {
  const Octets& headers = at.monitor->frame().octets;
  if (headers.size() < header_bytes_) return;
  std::optional<Packet> packet;
  if (at.transmitter && !at.stores_output) packet = foresee(at.id, headers);
  at.passage = packet ? FramePort::Passage::kCutThrough : FramePort::Passage::kStored;
  at.room_bytes = packet ? FramePort::kCutThroughRoomBytes : link().framing.largest_frame_bytes();
  if (packet) send(at, std::move(*packet));
}

void FrameDevice::finish_output(FramePort& at, Picoseconds now) {
  ++unit_.totals.frames_out;
  last_frame_cycle_ = rtl_.cycle();
  const bool has_cut_through =
      std::exchange(at.passage, FramePort::Passage::kUndecided) == FramePort::Passage::kCutThrough;
  if (!has_cut_through && pass_pause_frame(at)) return;

  const OutboundBytes& frame = at.monitor->frame();
  Departure departure = judge(at.id, frame);
  if (departure.packet) check_pause_rule(at, *departure.packet);
  if (rtl_.has_failed()) return;  // the fabric must not act on a frame that broke a rule
  if (departure.reason != nullptr && !std::exchange(has_warned_of_malformed_, true)) {
    unit_.totals.warnings.push_back(fmt::format(
        "the first malformed frame began on {} at cycle {}: {}",
        unit_.design.ports[at.id].output->data().name(), frame.first_cycle, departure.reason));
  }
  if (has_cut_through) return check_cut_through(at, departure, now);
  if (departure.is_new) {
    ++packets_made_;
    note_packet_gone(-1);
  }
  if (departure.packet && at.transmitter) {
    send(at, std::move(*departure.packet));
  } else if (departure.packet || departure.drop) {
    drop(at.transmitter ? at.id : 0, {}, departure.drop.value_or(DropCause::kRtl));
  }
}

bool FrameDevice::pass_pause_frame(FramePort& at) {
  const OutboundBytes& frame = at.monitor->frame();
  const bool is_xgmii = unit_.design.ports[at.id].output->xgmii() != nullptr;
  if ((frame.is_bad && is_xgmii) || frame.octets.size() > kPauseFrameBytes) return false;
  const auto decoded = decode(link().framing.protocol, frame.octets);
  const auto* control = std::get_if<MacControlFrame>(std::get_if<WireFrame>(&decoded));
  if (control == nullptr) return false;
  // A MAC may also pass the PFC frames that it has obeyed to its client, marked as bad.
  if (frame.is_bad || !at.transmitter) return true;
  for (LaneMask rest = control->pause.enabled; rest != 0; rest = without_lowest(rest)) {
    const LaneMask lane = lane_bit(lowest_lane(rest));
    at.paused_at_peer = control->pause.quanta[lowest_lane(rest)] != 0
                            ? at.paused_at_peer | lane
                            : without(at.paused_at_peer, lane);
  }
  at.transmitter->push(control->pause);
  links_need_service_ = true;
  return true;
}

/// Checks a frame that started on the link when only its headers were out. It is aborted if it
/// turns out to be bad. If it fell behind the link, later frames are stored first.
void FrameDevice::check_cut_through(FramePort& at, const Departure& departure, Picoseconds now) {
  if (!departure.packet) at.transmitter->corrupt_last(scheduler().now());
  const StreamPins& pins = *unit_.design.ports[at.id].output;
  const Picoseconds tail_ps = at.transmitter->last_tail_ps();
  if (now - Clock(rtl_.frequency(pins.clock)).time_of(1) <= tail_ps) return;
  at.stores_output = true;
  unit_.totals.warnings.push_back(fmt::format(
      "{} left gaps in the frame that began at cycle {}, so its link delivered it {} early; later "
      R"(frames were stored first, and store = "output" does that from the start)",
      pins.data().name(), at.monitor->frame().first_cycle, format_duration(now - tail_ps)));
}

void FrameDevice::check_pause_rule(const FramePort& at, const Packet& packet) {
  if (at.design_pfc == nullptr) return;
  const Lane priority = link().lane_of(packet);
  const Picoseconds paused_ps = at.design_pfc->paused_for_ps(priority, at.monitor->frame().head_ps);
  if (paused_ps == 0) return;
  std::optional<Picoseconds>& longest_ps = unit_.totals.pause_response_ps;
  longest_ps = std::max(longest_ps.value_or(0), paused_ps);
  const Picoseconds allowed_ps = unit_.pause_response_ps(port(at.id).config().cable.rate);
  if (paused_ps <= allowed_ps) return;
  rtl_.fail(fmt::format(
      "{} started a frame of priority {} at cycle {}, {} after that was paused, and "
      "pause_response is {}",
      unit_.design.ports[at.id].output->data().name(), priority, at.monitor->frame().first_cycle,
      format_duration(paused_ps), format_duration(allowed_ps)));
}

void FrameDevice::send(FramePort& at, Packet packet) {
  const Lane lane = link().lane_of(packet);
  at.transmitter->push(std::move(packet), lane);
  links_need_service_ = true;
}

}  // namespace weft
