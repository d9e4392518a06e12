// The part of Hca that chooses which of the adapter's ports each queue pair uses.

#include <algorithm>

#include <weft/hca/hca.hpp>

#include "dma_host_path.hpp"

namespace weft {

void Hca::on_paths_change() {
  if (used_ports_ == 1) return;
  pairs_.for_each([this](QueuePair& pair) { choose_ports(pair); });
  schedule(scheduler().now(), 0, kWake);
}

/// Aggregation and multicast trees use each host's first link, so their queue pairs stay on port 0.
void Hca::choose_ports(QueuePair& pair) {
  if (used_ports_ == 1 || pair.options.membership != nullptr || pair.options.is_multicast) return;
  const Picoseconds now = scheduler().now();
  const PortMask reaching = reach_->ports_to(host_, pair.connection().peer_host);
  // If no port reaches the peer, the queue pair keeps its old ports, and goes on losing packets.
  if (reaching != 0) pair.usable_ports = reaching;
  PortMask ports = pair.usable_ports;
  for (PortId id = 0; id < static_cast<PortId>(pair.rests_until_ps.size()); ++id) {
    if (now < pair.rests_until_ps[id]) ports = without(ports, port_bit(id));
  }
  if (ports == 0) ports = pair.usable_ports;
  pair.ports = config_.reliability.spreads_packets && pair.endpoint->may_spread_packets()
                   ? ports
                   : port_bit(pinned_port(pair.connection().entropy, used_ports_, ports));
}

void Hca::rest_port(QueuePair& pair, PortId id, Picoseconds until_ps) {
  if (used_ports_ == 1) return;
  pair.rests_until_ps.resize(used_ports_);
  if (scheduler().now() < pair.rests_until_ps[id]) return;
  pair.rests_until_ps[id] = until_ps;
  choose_ports(pair);
  schedule(until_ps, 0, kTurnDue, pair.number());
}

/// A reply leaves by the port on which its packet arrived, since that path has just worked.
PortId Hca::control_port(const QueuePair& pair) const {
  return has_port(pair.usable_ports, pair.arrival_port) ? pair.arrival_port
                                                        : PortId{lowest_lane(pair.ports)};
}

BitsPerSecond Hca::working_rate() const {
  const PortMask working = used_ports_ == 1 ? port_bit(0) : reach_->working_ports(host_);
  BitsPerSecond rate = 0;
  for (PortId id = 0; id < used_ports_; ++id) rate += has_port(working, id) ? port(id).rate() : 0;
  return rate;
}

double Hca::receive_fill(Priority priority) const {
  return dma_path_ ? dma_path_->receive_fill(link().qos.lane_of[priority]) : 0;
}

}  // namespace weft
