#include "tester_ports.hpp"

#include <algorithm>

#include <weft/tester/switch_bench.hpp>

namespace weft {

TesterPorts::TesterPorts(const sc_core::sc_module_name& name, const DeviceContext& context,
                         const std::vector<PortConfig>& ports, const Config& config)
    : Device(name, context, EventPhase::kHosts, ports),
      config_(config),
      lane_(context.link.qos.lane_of[config.priority]),
      random_(context.seed, "tester") {}

void TesterPorts::assign_destinations() {
  std::vector<BitsPerSecond> rates;
  for (PortId id = 0; id < port_count(); ++id) rates.push_back(port(id).config().cable.rate);
  for (const std::vector<PortId>& group : groups_by_rate(rates)) {
    const std::size_t size = group.size();
    if (stream_.pattern == PortPattern::kTwoIntoOne) {
      if (size > 2)
        senders_[group[0]].destinations = senders_[group[size / 2]].destinations = {group.back()};
      return;
    }
    const bool is_mesh = stream_.pattern == PortPattern::kMesh;
    for (std::size_t place = 0; place < size; ++place) {
      for (std::size_t step = is_mesh ? 1 : size / 2; step <= (is_mesh ? size - 1 : size / 2);
           ++step)
        senders_[group[place]].destinations.push_back(group[(place + step) % size]);
    }
  }
}

void TesterPorts::start(const TestStream& stream, Picoseconds now) {
  stream_ = stream;
  held_at_.reset();
  senders_.assign(port_count(), {});
  assign_destinations();
  BitsPerSecond fastest = 0;
  for (PortId id = 0; id < port_count(); ++id) {
    if (!senders_[id].destinations.empty())
      fastest = std::max(fastest, port(id).config().cable.rate);
  }
  for (PortId id = 0; id < port_count(); ++id) {
    Sender& sender = senders_[id];
    if (sender.destinations.empty()) continue;
    const BitsPerSecond rate = port(id).config().cable.rate;
    sender.frames = scale(stream.frames, rate, fastest);
    sender.has_arrived.resize(sender.frames);
    sender.byte_ps = ratio(8 * kSecond, rate) / stream.load;
    sender.due_ps = static_cast<double>(now);
    if (stream.times_frames) {
      sender.place_in_mix = random_.below(stream.mix.size());
      sender.due_ps += random_.fraction() * sender.byte_ps * mean_bytes_of(stream.mix);
    }
    port(id).wake_at(static_cast<Picoseconds>(sender.due_ps) + 1);
  }
}

void TesterPorts::stop_sending() {
  for (Sender& sender : senders_) sender.frames = sender.sent;
}

bool TesterPorts::is_sending() const {
  return std::any_of(senders_.begin(), senders_.end(),
                     [](const Sender& sender) { return sender.sent < sender.frames; });
}

void TesterPorts::on_events(Picoseconds now, const std::vector<Event>& events) {
  for (const Event& event : events) {
    if (event.kind() == kPacketArrives) {
      receive(event.argument(), now);
    } else if (event.kind() != kWake) {
      port(event.port()).handle(event);
    }
  }
  for (const Event& event : events) {
    if (event.kind() != kPacketArrives || port(event.port()).may_owe_frame())
      transmit(event.port(), now);
  }
}

void TesterPorts::transmit(PortId id, Picoseconds now) {
  Port& output = port(id);
  Sender& sender = senders_[id];
  const Bytes frame_bytes = stream_.mix[sender.place_in_mix];
  const bool is_due = sender.sent < sender.frames && static_cast<Picoseconds>(sender.due_ps) <= now;
  if (output.arbitrate(is_due ? lane_bit(lane_) : 0, now,
                       [=](Lane) { return HeadPacket{frame_bytes}; }) != kNoLane) {
    Packet packet = link().framing.bare_packet(Opcode::kDatagram);
    packet.payload_bytes =
        static_cast<std::uint16_t>(std::max<Bytes>(0, frame_bytes - packet.frame_bytes));
    packet.frame_bytes = static_cast<std::uint16_t>(frame_bytes);
    packet.source = id;
    packet.destination = sender.destinations[sender.sent % sender.destinations.size()];
    packet.priority = config_.priority;
    // Some switches treat a connection's first round trip specially, so stay far from it.
    packet.sequence = 1U << 23;
    packet.transport_word = static_cast<std::uint32_t>(sender.sent++);
    packet.sent_ps = now;
    output.send(std::move(packet), lane_, now);
    sender.place_in_mix = (sender.place_in_mix + 1) % stream_.mix.size();
    sender.due_ps += sender.byte_ps * static_cast<double>(frame_bytes + link().framing.gap_bytes());
  } else if (is_due && output.counters().waiting.running()) {
    held_at_ = std::min(sender.sent, held_at_.value_or(sender.sent));
    return;
  }
  if (sender.sent < sender.frames)
    output.wake_at(std::max(output.free_at(), static_cast<Picoseconds>(sender.due_ps)));
}

void TesterPorts::receive(Slot slot, Picoseconds now) {
  const Descriptor& arrival = pool()[slot];
  const Packet& packet = arrival.packet;
  Port& input = port(arrival.ingress);
  const bool is_taken = input.accept(arrival, lane_, now);
  if (is_taken) input.release(lane_, packet.frame_bytes);
  if (is_taken && !packet.is_trimmed) {
    const Cable& cable_in = port(static_cast<PortId>(packet.source)).config().cable;
    Picoseconds latency_ps =
        arrival.head_ps - packet.sent_ps - cable_in.delay_ps - input.config().cable.delay_ps;
    if (config_.times_from_tail) latency_ps -= arrival.tail_ps - arrival.head_ps;
    if (stream_.times_frames) latencies_ps_.push_back(latency_ps);
    Sender& sender = senders_[packet.source];
    sender.has_arrived[packet.transport_word] = true;
    const std::size_t eighth = 8 * std::size_t{packet.transport_word} / sender.has_arrived.size();
    if (eighth == 1) sender.early_ps = std::min(sender.early_ps, latency_ps);
    if (eighth == 7) sender.late_ps = std::min(sender.late_ps, latency_ps);
  }
  note_packet_gone();
  pool().take(slot);
}

/// Compares minimum latencies, because passing contention does not raise a minimum. Even with no
/// backlog, the minimum may move by one frame's time, and by a clock cycle at each end.
bool TesterPorts::builds_backlog(const Sender& sender) const {
  if (sender.early_ps == kNever || sender.late_ps == kNever) return false;
  const double frame_ps = sender.byte_ps * (mean_bytes_of(stream_.mix) +
                                            static_cast<double>(link().framing.gap_bytes()));
  return sender.late_ps - sender.early_ps >
         static_cast<Picoseconds>(frame_ps) + 2 * config_.switch_cycle_ps;
}

StreamResult TesterPorts::finish() {
  StreamResult result{0, held_at_, false, std::exchange(latencies_ps_, {})};
  for (const Sender& sender : senders_) {
    const auto first = sender.has_arrived.begin();
    const auto end = first + sender.sent;
    const std::int64_t before_loss = std::find(first, end, false) - first;
    result.lost_frames += std::count(first + before_loss, end, false);
    if (before_loss < sender.sent)
      result.absorbed_frames = std::min(before_loss, result.absorbed_frames.value_or(before_loss));
    result.builds_backlog = result.builds_backlog || builds_backlog(sender);
  }
  return result;
}

}  // namespace weft
