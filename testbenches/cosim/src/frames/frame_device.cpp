// The links and the clock of a FrameDevice. frame_device_pins.cpp has the work at each clock edge.

#include "frame_device.hpp"

#include <algorithm>

#include <weft/base/detail/text.hpp>

#include "gap_trial.hpp"

namespace weft {
namespace {

const Resource kRtlInput{Resource::Kind::kCapacity,
                         "the RTL, whose input was busy {} with its outputs free (see its clock)"};

/// How often the device tests whether the RTL is stuck or has finished.
constexpr int kEdgesBetweenReviews = 64;

}  // namespace

FrameDevice::FrameDevice(const sc_core::sc_module_name& name, const DeviceContext& context,
                         const std::vector<PortConfig>& ports, FrameUnit& unit)
    : Device(name, context, EventPhase::kModules, ports),
      unit_(unit),
      rtl_(unit.design.rtl),
      header_bytes_(identifying_bytes(context.link.framing)) {
  unit.totals.leaves_gaps =
      leaves_gaps(unit, link().framing, ports.front().cable.rate, scheduler());
  for (std::size_t id = 0; id < unit.design.ports.size(); ++id) add_port(static_cast<PortId>(id));
  rtl_.reset(scheduler(), FrameDesign::kResetCycles);
  if (unit.options.writes_vectors) unit.vectors.emplace(unit.design);
  unit.design.write_registers(unit.setup_writes, [&] {
    if (unit.vectors) unit.vectors->note_edge();
  });
  if (!unit.counters.empty()) unit.read_counters = [this] { return read_counters(); };
  reset_ps_ = rtl_.time_ps();
  schedule(scheduled_edge_ps_ = next_edge_ps(), 0, kEdge);
}

void FrameDevice::add_port(PortId id) {
  const DesignPort& pins = unit_.design.ports[id];
  const BitsPerSecond rate = port(id < port_count() ? id : 0).config().cable.rate;
  FramePort& added = ports_.emplace_back();
  added.id = id;
  if (pins.input) {
    const StreamContext stream{rtl_, *pins.input, link().framing, rate};
    added.driver = make_driver(stream);
    added.input_clock = ClockMask{1} << pins.input->clock;
    added.input_rate = stream.bus_rate();
    added.input_period_ps = stream.period_ps();
  }
  if (pins.output) {
    const StreamContext stream{rtl_, *pins.output, link().framing, rate, pins.does_pfc};
    added.monitor = make_monitor(stream);
    added.output_clock = ClockMask{1} << pins.output->clock;
    added.stores_output =
        unit_.options.stores_output ||
        (pins.output->axis() != nullptr && (unit_.totals.leaves_gaps || stream.bus_rate() < rate));
  }
  if (id < port_count()) add_link(added);
}

void FrameDevice::add_link(FramePort& added) {
  const DesignPort& pins = unit_.design.ports[added.id];
  Port& mac = port(added.id);
  mac.arrive_at_head();
  const Framing& framing = link().framing;
  const Bytes queue_bytes = unit_.options.queue_bytes(framing, mac.config());
  added.receiver.emplace(mac, pins.does_pfc ? 0 : link().pausable_lanes(mac.config().cable),
                         queue_bytes, transactor_headroom_bytes(framing, mac.config()),
                         pins.input && unit_.options.stores_input);

  // An output without `tready` cannot be stopped. Its queue needs headroom for all that the peers
  // of every input may still send.
  std::optional<ReceiveBuffer> output_queue;
  if (pins.output && !pins.output->has_ready()) {
    Bytes size_bytes = 0;
    Bytes headroom_bytes = 0;
    for (PortId id = 0; id < port_count(); ++id) {
      size_bytes = std::max(size_bytes, unit_.options.queue_bytes(framing, port(id).config()));
      headroom_bytes += transactor_headroom_bytes(framing, port(id).config());
    }
    output_queue.emplace(size_bytes, size_bytes + headroom_bytes, first_lanes(kNoLane));
  }
  added.transmitter.emplace(*this, added.id, output_queue);

  if (!pins.does_pfc || link().credited_lanes(mac.config().cable) != 0) return;
  auto pfc = std::make_unique<DesignPfc>(
      mac, [this, &added](const FramePtr& frame) { admit(added, frame, scheduler().now()); });
  added.design_pfc = pfc.get();
  mac.replace_flow_control(std::move(pfc));
}

/// Reads the counter registers and stops the clock. No frames move meanwhile, as if no time passed
/// on the links.
std::vector<std::optional<std::uint64_t>> FrameDevice::read_counters() {
  std::vector<std::optional<std::uint64_t>> values(unit_.counters.size());
  if (rtl_.has_failed()) return values;
  RegisterBus& bus = *unit_.design.registers;
  for (std::size_t place = 0; place < values.size(); ++place)
    bus.read(unit_.counters[place].address, values[place]);
  const auto is_due = [this](ClockMask clock) { return (rtl_.rising_clocks() & clock) != 0; };
  bus.finish(
      [&] {
        for (FramePort& at : ports_) {
          if (is_due(at.input_clock)) at.driver->drive(-kNever);
          if (is_due(at.output_clock)) at.monitor->drive(-kNever, /*has_room=*/false);
        }
      },
      [&] {
        for (FramePort& at : ports_) {
          if (is_due(at.input_clock)) at.driver->sample();
        }
      });
  is_clocked_ = false;
  return values;
}

void FrameDevice::on_events(Picoseconds now, const std::vector<Event>& events) {
  for (const Event& event : events) {
    if (event.kind() == kEdge) continue;
    links_need_service_ = true;
    if (event.kind() == kPacketArrives) {
      receive(event.port(), event.argument(), now);
    } else {
      port(event.port()).handle(event);
    }
  }
  if (is_clocked_ && next_edge_ps() <= now) run_edge();
  if (std::exchange(links_need_service_, false)) serve_links(now);
  is_clocked_ = is_clocked_ && !rtl_.has_failed();
  if (is_clocked_ && scheduled_edge_ps_ != next_edge_ps())
    schedule(scheduled_edge_ps_ = next_edge_ps(), 0, kEdge);
}

// The links.

void FrameDevice::receive(PortId id, Slot slot, Picoseconds now) {
  const Descriptor& arrival = pool()[slot];
  auto frame = std::make_shared<InboundFrame>();
  frame->ingress = id;
  frame->lane = link().lane_of(arrival.packet);
  frame->head_ps = arrival.head_ps;
  frame->tail_ps = arrival.tail_ps;
  frame->wire_bytes = arrival.packet.frame_bytes + link().framing.gap_bytes();
  const bool is_taken = port(id).accept(arrival, frame->lane, now);
  frame->packet = pool().take(slot);
  ports_[id].latest = frame;
  ports_[id].latest_tail_ps = frame->tail_ps;
  if (!is_taken) return note_packet_gone();
  admit(ports_[id], frame, now);
}

void FrameDevice::admit(FramePort& at, const FramePtr& frame, Picoseconds now) {
  if (at.driver && !is_clocked_) restart_clock(now);
  if (!at.receiver->admit(frame)) {
    drop(at.id, frame->packet,
         has_lane(link().pausable_lanes(port(at.id).config().cable), frame->lane)
             ? DropCause::kHeadroomFull
             : DropCause::kIngressThreshold);
  }
  Bytes& peak_bytes = unit_.totals.peak_queue_bytes;
  peak_bytes = std::max(peak_bytes, at.receiver->peak_bytes());
}

/// Frames do not overlap, so an abort before the latest frame's tail is for that frame.
void FrameDevice::on_abort(PortId id, Slot slot) {
  const Picoseconds now = scheduler().now();
  if (now >= ports_[id].latest_tail_ps) return Device::on_abort(id, slot);
  const FramePtr frame = ports_[id].latest.lock();
  if (!frame) return;
  frame->packet.is_corrupt = true;
  if (frame == last_bypassed_) ports_.front().transmitter->corrupt_last(now);
}

void FrameDevice::serve_links(Picoseconds now) {
  for (PortId id = 0; id < port_count(); ++id) {
    if (!ports_[id].driver) bypass(ports_[id], now);
  }
  for (PortId id = 0; id < port_count(); ++id) ports_[id].transmitter->transmit(now);
}

/// Handles the packets at a port that has no input stream. In a link, they bypass the design. At an
/// adapter that only sends, they are discarded.
void FrameDevice::bypass(FramePort& from, Picoseconds now) {
  TransmitMac& exit = *ports_.front().transmitter;
  const bool is_relayed = from.id != 0;
  for (;;) {
    if (is_relayed) exit.transmit(now);
    const FramePtr frame = from.receiver->take(is_relayed ? exit.waiting_lanes() : 0, now);
    if (!frame) return;
    from.receiver->release(*frame);
    if (is_relayed) {
      exit.push(std::move(frame->packet), frame->lane);
      last_bypassed_ = frame;
    } else {
      consume();
    }
  }
}

void FrameDevice::drop(PortId id, const Packet& packet, DropCause cause) {
  count_drop(id, packet, cause);
  note_packet_gone();
}

void FrameDevice::consume() {
  ++packets_consumed_;
  note_packet_gone();
}

// The clock. It stops only when no more frames can come, or if the design allows idle cycles to be
// skipped.

void FrameDevice::restart_clock(Picoseconds now) {
  if (rtl_.design().may_skip_idle) rtl_.skip_to(now + reset_ps_);
  while (next_edge_ps() < now && !rtl_.has_failed()) run_edge();
  is_clocked_ = !rtl_.has_failed();
  if (unit_.design.registers) update_registers(*unit_.design.registers);
  note_progress();
}

void FrameDevice::review() {
  edges_to_review_ = kEdgesBetweenReviews;
  if (unit_.design.registers) update_registers(*unit_.design.registers);
  const bool is_idle = !has_work();
  if (is_idle || is_held_up()) note_progress();
  for (PortId id = 0; id < port_count(); ++id) {
    const PortCounters& counters = port(id).counters();
    if (counters.blockage.time.running() || counters.paused.running())
      unit_.totals.last_held_up_cycle = rtl_.cycle();
  }
  unit_.totals.silent_cycles = rtl_.cycle() - progress_cycle_;
  if (unit_.totals.silent_cycles >= unit_.options.patience_cycles) report_timeout();

  if (!is_idle || may_send()) return;
  // Pauses keep the clock running. A MAC in the RTL must count down the pauses that it has
  // received, and refresh or end those that it has sent.
  const bool has_pauses = std::any_of(ports_.begin(), ports_.end(), [](const FramePort& at) {
    return at.paused_at_peer != 0 || (at.design_pfc != nullptr && at.design_pfc->is_any_paused());
  });
  if ((rtl_.design().may_skip_idle && !has_pauses) || unit_.is_traffic_done()) is_clocked_ = false;
}

bool FrameDevice::has_work() const {
  if (unit_.design.registers && !unit_.design.registers->is_idle()) return true;
  return owes_frames() || std::any_of(ports_.begin(), ports_.end(), [](const FramePort& at) {
           return (at.driver &&
                   (at.driver->frame() || (at.receiver && !at.receiver->is_empty()))) ||
                  (at.monitor && (at.monitor->is_mid_frame() || at.monitor->is_refusing()));
         });
}

bool FrameDevice::is_held_up() const {
  return std::any_of(ports_.begin(), ports_.end(), [](const FramePort& at) {
    return (at.monitor && at.transmitter && !at.transmitter->is_empty()) ||
           (at.design_pfc != nullptr && at.design_pfc->is_any_paused());
  });
}

void FrameDevice::report_timeout() {
  const std::int64_t long_ago = progress_cycle_ + unit_.options.patience_cycles / 2;
  for (const FramePort& at : ports_) {
    const DesignPort& pins = unit_.design.ports[at.id];
    if (at.monitor && at.monitor->is_mid_frame() && at.monitor->frame().first_cycle <= long_ago)
      return stall("the frame on " + pins.output->data().name() + " has not ended in {}");
    if (at.driver && at.driver->frame() && at.driver->frame()->first_cycle <= long_ago &&
        pins.input->has_ready())
      return stall(pins.input->axis()->ready->name() + " has kept a frame waiting for {}");
  }
  if (!owes_frames() && unit_.design.pause_pins.received)
    return stall(unit_.design.pause_pins.received->name() +
                 " has been high, with no pause, for {}");
  on_silence(long_ago);
  note_progress();
}

void FrameDevice::stall(const std::string& problem) {
  std::string message = problem;
  message.replace(message.find("{}"), 2, counted(unit_.options.patience_cycles, "cycle"));
  rtl_.stall(message + ", though its links were free; raise patience if it needs longer");
}

// Snapshots.

DeviceSnapshot FrameDevice::snapshot(const BlockReport& block_report) const {
  report(block_report);
  DeviceSnapshot snapshot = Device::snapshot(block_report);
  snapshot.packets += {packets_made_, packets_consumed_, 0};
  return snapshot;
}

void FrameDevice::report(const BlockReport& block_report) const {
  for (PortId id = 0; id < port_count(); ++id)
    block_report.at_port(id).offer(kRtlInput, ports_[id].limiting_ps);
}

/// While the RTL has work and its links are free, the device reports itself busy. The `patience`
/// key then decides whether the RTL has stalled, and not the fabric's stall detector.
Activity FrameDevice::activity() const {
  const bool is_working = is_clocked_ && has_work() && !is_held_up();
  const bool is_idle = is_clocked_ && !has_work() && !may_send();
  return Device::activity() += {0, 0, is_working ? scheduler().now() + 1 : 0, is_idle ? 1 : 0};
}

}  // namespace weft
