#include <algorithm>

#include <weft/harness/forecast.hpp>

namespace weft {
namespace {

DemandSink between_adapters(const RunPlan& plan, const DemandSink& note) {
  return [&servers = plan.fabric.topology.servers, &note](Demand demand) {
    demand.source = servers.adapter_of(demand.source);
    demand.destination = servers.adapter_of(demand.destination);
    note(demand);
  };
}

}  // namespace

TrafficForecast::TrafficForecast(const RunPlan& plan)
    : plan_(plan), hosts_(plan.fabric.topology.host_count()) {
  const DemandSink add = [this](const Demand& demand) {
    if (demand.start_ps >= plan_.stop_ps) return;
    first_start_ps_ = std::min(first_start_ps_, demand.start_ps);
    // A host that sends to any host, or up a tree, is assumed to receive as much as it sends.
    const bool is_aimed = demand.goal == Demand::Goal::kDestination;
    const double bytes = demand.mean_bytes * demand.messages;
    hosts_.at(demand.source).sent_bytes += bytes;
    hosts_.at(is_aimed ? demand.destination : demand.source).received_bytes += bytes;
    hosts_[demand.source].listed_messages +=
        is_aimed && !demand.has_few_connections ? demand.messages : 0;
  };
  for (const auto& [name, source] : plan.sources) {
    if (!source->forecast(plan.stop_ps, between_adapters(plan, add)))
      unknown_sources_.push_back(name);
  }
}

double TrafficForecast::share_that_fits(HostId host, double bytes) const {
  const auto rate = static_cast<double>(plan_.fabric.topology.host_rate(host));
  const double max_bytes = rate / 8 * ratio(plan_.stop_ps - first_start_ps_, kSecond);
  return bytes > max_bytes && bytes > 0 ? max_bytes / bytes : 1;
}

void TrafficForecast::for_each(const DemandSink& note) const {
  const DemandSink cut_down = [&](Demand demand) {
    if (demand.start_ps >= plan_.stop_ps) return;
    const HostId receiver =
        demand.goal == Demand::Goal::kDestination ? demand.destination : demand.source;
    demand.messages *= std::min(share_that_fits(demand.source, hosts_[demand.source].sent_bytes),
                                share_that_fits(receiver, hosts_[receiver].received_bytes));
    note(demand);
  };
  for (const NamedSource& named : plan_.sources)
    named.source->forecast(plan_.stop_ps, between_adapters(plan_, cut_down));
}

double TrafficForecast::payload_bytes() const {
  double bytes = 0;
  for_each([&](const Demand& demand) { bytes += demand.mean_bytes * demand.messages; });
  return bytes;
}

std::vector<double> TrafficForecast::host_loads() const {
  std::vector<double> loads(hosts_.size());
  for (HostId host = 0; host < hosts_.size(); ++host) {
    for (const double bytes : {hosts_[host].sent_bytes, hosts_[host].received_bytes})
      loads[host] += bytes * share_that_fits(host, bytes);
  }
  return loads;
}

double TrafficForecast::max_listed_messages() const {
  double max_messages = 0;
  for (const Host& host : hosts_) max_messages = std::max(max_messages, host.listed_messages);
  return max_messages;
}

}  // namespace weft
