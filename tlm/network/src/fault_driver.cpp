#include <algorithm>

#include <weft/link/port.hpp>
#include <weft/network/fault_driver.hpp>

namespace weft {
namespace {

enum FaultEvent : std::uint8_t { kChanges, kRoutesFollow };

}  // namespace

FaultDriver::FaultDriver(const NetworkContext& context, PartitionId partition, Rerouter& rerouter)
    : scheduler_(context.partitions.scheduler(partition)),
      partition_(partition),
      plan_(context.plan),
      partition_map_(context.partition_map),
      rerouter_(rerouter) {
  const ActorId actor = scheduler_.add(*this, EventPhase::kFaults);
  for (std::uint32_t index = 0; index < plan_.faults.size(); ++index) {
    const Fault& fault = plan_.faults[index];
    const bool reroutes = fault.kind == Fault::Kind::kLinkDown;
    may_reroute_ = may_reroute_ || reroutes;
    faults_by_site_[site_of(fault)].push_back(&fault);
    for (const Picoseconds time : {fault.start_ps, fault.end_ps}) {
      if (time == kNever || fault.kind == Fault::Kind::kSlowHost) continue;
      // A port times a frame by the link's rate at the moment when the frame is announced. So no
      // partition may run ahead past the start or end of a fault.
      context.partitions.add_barrier(time);
      scheduler_.schedule({time, actor, 0, kChanges, index});
      if (reroutes) scheduler_.schedule({time + fault.reroute_ps, actor, 0, kRoutesFollow, index});
    }
  }
}

void FaultDriver::attach(const std::vector<std::unique_ptr<NodeModule>>& devices) {
  const auto find_port = [&](PortRef end) {
    if (partition_map_.of(end.node) != partition_) return;
    if ((ports_[end] = devices[end.node]->find_port(end.port)) != nullptr) return;
    throw InputError({"fault"},
                     "the model of " + plan_.topology.node(end.node).name +
                         " has ports of its own, which cannot be given faults",
                     "choose another link");
  };
  for (const Fault& fault : plan_.faults) {
    if (fault.kind != Fault::Kind::kSlowHost) find_port(fault.place);
    if (fault.is_of_link()) find_port(plan_.topology.far_end(fault.place));
  }
  for (const HostId host : partition_map_.hosts_in(partition_)) {
    if (may_reroute_ && plan_.topology.used_ports(host) > 1)
      multi_ported_[host] = dynamic_cast<HostAdapter*>(devices[host].get());
  }
}

std::pair<Fault::Kind, PortRef> FaultDriver::site_of(const Fault& fault) const {
  return {fault.kind, fault.is_of_link()
                          ? std::min(fault.place, plan_.topology.far_end(fault.place))
                          : fault.place};
}

PortMask FaultDriver::working_ports(HostId host) const {
  PortMask ports = 0;
  for (PortId id = 0; id < plan_.topology.used_ports(host); ++id) {
    if (down_.count({host, id}) == 0) ports |= port_bit(id);
  }
  return ports;
}

PortMask FaultDriver::ports_to(HostId host, HostId destination) const {
  const Topology& topology = plan_.topology;
  PortMask ports = working_ports(host);
  for (PortId id = 0; id < topology.used_ports(host); ++id) {
    const Topology::Link& link = topology.link({host, id});
    const bool reaches =
        topology.is_host(link.peer)
            ? link.peer == destination && link.peer_port < topology.used_ports(destination)
            : (routes_ ? *routes_ : plan_.routes)[link.peer - topology.host_count()].reaches(
                  destination);
    if (!reaches) ports = without(ports, port_bit(id));
  }
  return ports;
}

const RouteTable& FaultDriver::routes_of(NodeId node) {
  const RouteTable& planned = plan_.routes[node - plan_.topology.host_count()];
  return may_reroute_ ? own_routes_.try_emplace(node, planned).first->second : planned;
}

void FaultDriver::report(const BlockReport& report) const {
  report.add(kReroutesCounter, reroutes_);
}

void FaultDriver::on_events(Picoseconds now, const std::vector<Event>& events) {
  scheduler_.catch_up();
  for (const Event& event : events) {
    if (event.kind() == kChanges) apply(plan_.faults[event.argument()], now);
  }
  if (events.back().kind() == kRoutesFollow) follow_links(now);
}

/// Faults may overlap, so each port gets the worst of the faults that are in force.
void FaultDriver::apply(const Fault& fault, Picoseconds now) {
  const PortRef far = plan_.topology.far_end(fault.place);
  bool is_in_force = false;
  BitsPerSecond rate = plan_.topology.link(far).cable.rate;
  ErrorRate errors;
  for (const Fault* other : faults_by_site_.at(site_of(fault))) {
    if (now < other->start_ps || now >= other->end_ps) continue;
    errors = errors.with(other->errors);
    is_in_force = true;
    rate = std::min(rate, other->rate.value_or(rate));
  }
  for (const PortRef end : {fault.place, far}) {
    const auto here = ports_.find(end);
    if (here == ports_.end()) continue;
    Port& port = *here->second;
    if (fault.kind == Fault::Kind::kPauseStorm) {
      if (end == fault.place) port.set_storm(is_in_force, now);
    } else if (fault.kind == Fault::Kind::kLinkDown) {
      port.set_down(is_in_force, now);
      down_.erase(end);
      if (is_in_force) down_.insert(end);
      if (const auto host = multi_ported_.find(end.node); host != multi_ported_.end())
        host->second->on_paths_change();
    } else if (fault.kind == Fault::Kind::kLinkErrors) {
      port.set_errors(errors);
    } else {
      port.set_rate(rate);
    }
  }
}

/// All switches change their routes at the same instant, so no packet meets a transient loop.
void FaultDriver::follow_links(Picoseconds now) {
  ++reroutes_;
  routes_ = rerouter_.routes_at(now);
  for (auto& [node, table] : own_routes_) table = (*routes_)[node - plan_.topology.host_count()];
  follow_(*routes_);
  for (const auto& host : multi_ported_) host.second->on_paths_change();
}

}  // namespace weft
