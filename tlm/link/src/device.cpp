#include <algorithm>

#include <weft/link/device.hpp>

namespace weft {

Device::Device(const sc_core::sc_module_name& name, const DeviceContext& context, EventPhase phase,
               const std::vector<PortConfig>& ports)
    : NodeModule(name),
      actor_(context.scheduler.add(*this, phase, context.number)),
      port_count_(static_cast<PortId>(ports.size())),
      names_blocks_(context.names_blocks),
      scheduler_(context.scheduler),
      link_(context.link),
      pool_(context.packets),
      ports_(ports.size()),
      payloads_(context.payloads) {
  for (PortId id = 0; id < port_count_; ++id)
    ports_[id].emplace(*this, id, ports[id], context.seed);
}

Device::~Device() {
  block_names_.clear();
  destroy_in_reverse(ports_);
}

/// The subtraction is correct even if the counts have wrapped.
std::int64_t Device::packets_held() const {
  std::uint32_t packets = 0;
  for (const auto& each : ports_) packets += each->packets_announced();
  return packets - packets_gone_;
}

void Device::set_watcher(DeviceWatcher& watcher) {
  watcher_ = &watcher;
  for (auto& each : ports_) each->update_path();
}

void Device::count_drop(PortId id, const Packet& packet, DropCause cause) {
  port(id).counters().count_drop(cause);
  if (watcher_ != nullptr) watcher_->on_drop(id, packet, cause);
  if (packet.opcode != Opcode::kCnp) return;
  cnps_dropped_.resize(kDropCauses.size());
  ++cnps_dropped_[static_cast<std::size_t>(cause)];
}

DeviceSnapshot Device::snapshot(const BlockReport& report) const {
  DeviceSnapshot snapshot;
  snapshot.ports.reserve(port_count_);
  for (PortId id = 0; id < port_count_; ++id) {
    const PortCounters& counters = port(id).counters();
    snapshot.ports.push_back({counters, port(id).is_at_rest()});
    if (!port(id).has_flits()) snapshot.packets.made += counters.replays;
    // A packet lost in a flush was first counted as a discard. It is now a drop, so it is not also
    // consumed.
    snapshot.packets.consumed +=
        counters.retry_discards - counters.dropped(DropCause::kReplayFlush);
    port(id).report(report.at_port(id));
  }
  snapshot.packets.held = packets_held();
  std::copy(cnps_dropped_.begin(), cnps_dropped_.end(), snapshot.cnps_dropped.begin());
  return snapshot;
}

Activity Device::activity() const {
  Activity activity{packets_held()};
  for (const auto& each : ports_) {
    const PortCounters& counters = each->counters();
    activity += {0,
                 counters.packets_sent + counters.credit_updates_sent + counters.resumes_sent +
                     counters.replays,
                 each->busy_until_ps()};
  }
  return activity;
}

LaneSnapshot Device::lane_snapshot(PortId id, Lane lane) const {
  LaneSnapshot snapshot{port(id).is_paused(lane), port(id).flow_control().credits(lane)};
  if (const LinkRetry* retry = port(id).retry()) {
    snapshot.replay_bytes = retry->bytes_kept(lane);
    snapshot.is_replaying = retry->is_replaying();
  }
  return snapshot;
}

/// Each port keeps its peer's interface, because a call through the socket would be slow.
void Device::end_of_elaboration() {
  for (auto& each : ports_) {
    if (each->has_sockets()) each->connect(*each->sockets().tx.operator->());
    each->update_path();  // a flow control may have been replaced since it was connected
  }
}

}  // namespace weft
