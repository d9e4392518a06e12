#include <weft/switch/load_monitor.hpp>

namespace weft {

LoadMonitor::LoadMonitor(const Device& device, const RoutingConfig& config)
    : next_sample_ps_(config.sample_period_ps > 0 ? 0 : kNever),
      is_on_(config.traits.reads_loads),
      loads_(is_on_ ? device.port_count() : 0),
      device_(device),
      config_(config) {}

std::int64_t LoadMonitor::level(PortId id) const {
  if (!is_on_)
    throw std::logic_error("a routing policy read a load, and its traits say that it reads none");
  return next_sample_ps_ == kNever ? level_at(id, device_.scheduler().now())
                                   : loads_[id].sampled_level;
}

std::int64_t LoadMonitor::level_at(PortId id, Picoseconds time) const {
  const Port& output = device_.port(id);
  const std::int64_t top = config_.levels - 1;
  if (output.is_any_paused()) return top;
  // With credits, the uncredited bytes already include the frame on the wire.
  const Bytes sent_bytes = output.is_metered()
                               ? output.uncredited_bytes()
                               : bytes_sent_in(std::max<Picoseconds>(0, output.free_at() - time),
                                               output.config().cable.rate);
  return std::min(top, (loads_[id].routed_bytes + sent_bytes) / config_.level_bytes);
}

/// Nothing has happened in the switch since the sample period began, so the loads of that earlier
/// instant can still be computed.
void LoadMonitor::sample(Picoseconds now) {
  const Picoseconds sample_ps = now - now % config_.sample_period_ps;
  next_sample_ps_ = sample_ps + config_.sample_period_ps;
  std::size_t kept = 0;
  for (const PortId id : changed_) {
    loads_[id].sampled_level = static_cast<std::int32_t>(level_at(id, sample_ps));
    // Without credits, a load falls as the frame on the wire goes out.
    loads_[id].has_changed =
        !device_.port(id).is_metered() && device_.port(id).free_at() > sample_ps;
    if (loads_[id].has_changed) changed_[kept++] = id;
  }
  changed_.resize(kept);
}

}  // namespace weft
