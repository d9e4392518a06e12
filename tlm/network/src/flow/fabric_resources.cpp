#include "fabric_resources.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <weft/network/nvlink.hpp>
#include <weft/switch/reduction_engine.hpp>

#include "lane_weights.hpp"

namespace weft {
namespace {

const Resource kFetchRate{Resource::Kind::kCapacity,
                          "its reads from the host, busy {} (see hca.pcie and hca.memory)", 80};
const Resource kStoreRate{Resource::Kind::kCapacity,
                          "its writes to the host, busy {} (see hca.pcie and hca.memory)", 70};
const Resource kStartRate{
    Resource::Kind::kCapacity,
    "the start of messages, busy {} (see hca.message_rate and hca.post_interval)", 120};

/// How the bottleneck names each Part that is measured in time.
const std::array<const Resource*, FabricResources::kSlowFetches> kResourceOfPart{
    &kFetchRate,  &kStoreRate,  &kStartRate,   &kStartRate,
    &kNvlinkRate, &kNvlinkRate, &kNvlinkTaper, &kNvlinkTaper};

double in_bytes_per_ps(BitsPerSecond rate) { return static_cast<double>(rate) / 8 / kSecond; }

/// The capacity of kSlowFetches and kSlowStores while the host is not slow.
const double kAmpleRate = in_bytes_per_ps(kFastestRate) * kMaxAdapterPorts;

bool may_spread(const FabricPlan& plan) {
  const auto sprays = [](const HcaConfig& config) {
    return !config.keeps_path || config.reliability.spreads_packets;
  };
  const auto chooses = [](const SwitchConfig& config) {
    return !config.routing.traits.keeps_order;
  };
  return std::any_of(plan.hca_configs.begin(), plan.hca_configs.end(), sprays) ||
         std::any_of(plan.switch_configs.begin(), plan.switch_configs.end(), chooses);
}

}  // namespace

FabricResources::FabricResources(const FabricPlan& plan, FairShares& shares)
    : plan_(plan), shares_(shares), parts_(plan.topology.host_count()) {
  const Topology& topology = plan.topology;
  for (PortRef end; end.node < topology.node_count(); ++end.node) {
    first_links_.push_back(static_cast<Id>(ends_.size()));
    for (end.port = 0; end.port < topology.port_count(end.node); ++end.port) {
      ends_.push_back(end);
      trunk_of_link_.push_back(
          add(capacity_at(end, topology.link(end).cable.rate), weights_at(end)));
    }
  }
  closed_totals_.resize(ends_.size());
  nowhere_ = add(0);
  for (const Fault& fault : plan.faults) {
    if (fault.kind == Fault::Kind::kSlowHost) slow_hosts_.insert(fault.place.node);
  }
  regroup({});
}

FabricResources::Id FabricResources::add(double capacity, const FairShares::LaneWeights* weights) {
  nominal_.push_back(capacity);
  carried_.push_back(0);
  return shares_.add_resource(capacity, weights);
}

const FairShares::LaneWeights* FabricResources::weights_at(PortRef end) {
  const QosConfig* qos = &plan_.link.qos;
  if (!plan_.topology.is_host(end.node) && !plan_.switch_config(end.node).qos.empty())
    qos = &plan_.switch_config(end.node).qos[end.port];
  const auto [entry, is_new] = weights_.try_emplace(qos);
  if (is_new) entry->second = lane_weights_of(*qos, plan_.link.framing);
  return &entry->second;
}

/// A link's capacity may be less than its rate, because a switch's datapath takes a whole number of
/// cycles for each frame.
double FabricResources::capacity_at(PortRef end, BitsPerSecond rate) const {
  const Framing& framing = plan_.link.framing;
  double capacity = in_bytes_per_ps(rate);
  for (const NodeId node : {end.node, plan_.topology.link(end).peer}) {
    if (plan_.topology.is_host(node)) continue;
    const PipelineConfig& pipeline = plan_.switch_config(node).pipeline;
    if (!pipeline.width_bytes) continue;
    const Cycles cycles = divide_up(framing.largest_frame_bytes(), *pipeline.width_bytes);
    capacity = std::min(
        capacity, ratio(framing.largest_wire_bytes(), cycles) * ratio(pipeline.clock, kSecond));
  }
  return capacity;
}

FabricResources::Id FabricResources::part(HostId host, Part which) {
  Id& id = parts_[host][which];
  if (id == 0) id = add(which < kSlowFetches ? 1 : kAmpleRate);
  return id;
}

FabricResources::Id FabricResources::alu(NodeId node, std::size_t unit) {
  const auto [entry, is_new] = alus_.try_emplace({node, unit});
  if (is_new) entry->second = add(1);
  return entry->second;
}

std::optional<FabricResources::Outlet> FabricResources::outlet_of(Id id) const {
  if (id < ends_.size()) return Outlet{ends_[id]};
  const auto entry = trunk_outlets_.find(id);
  return entry == trunk_outlets_.end() ? std::nullopt : std::optional(entry->second);
}

// Trunks.

/// A link to a host is fully usable, because congestion control does not affect how an adapter uses
/// its own ports.
double FabricResources::usable_share(PortRef end) const {
  const Topology& topology = plan_.topology;
  const bool is_of_host = topology.is_host(end.node) || topology.is_host(topology.link(end).peer);
  return is_of_host || plan_.switch_config(end.node).routing.traits.reads_loads
             ? 1
             : plan_.hca_configs.front().sprayed_link_share;
}

void FabricResources::regroup(const DownLinks& down) {
  if (!may_spread(plan_)) return;
  close_totals();
  trunks_.emplace(plan_, [&](PortRef end) {
    return down.count(end) == 0 ? std::optional(capacity(end)) : std::nullopt;
  });
  trunk_outlets_.clear();
  std::iota(trunk_of_link_.begin(), trunk_of_link_.end(), 0);
  while (trunk_ids_.size() < trunks_->bundles.size()) trunk_ids_.push_back(add(0));
  for (std::size_t index = 0; index < trunks_->bundles.size(); ++index) {
    const std::vector<PortRef>& links = trunks_->bundles[index];
    const Id id = trunk_ids_[index];
    const double usable = usable_share(links.front());
    Outlet& outlet = trunk_outlets_[id] = {links.front(), 0};
    nominal_[id] = 0;
    for (std::size_t place = 0; place < links.size(); ++place) {
      trunk_of_link_[link(links[place])] = id;
      outlet.devices += place == 0 || links[place].node != links[place - 1].node ? 1 : 0;
      nominal_[id] += usable * nominal_[link(links[place])];
    }
    shares_.set_weights(id, weights_at(links.front()));
    shares_.set_capacity(id, usable * capacity(links.front()) * static_cast<double>(links.size()));
  }
}

// Faults.

/// Faults may overlap, so each link or host gets the worst of the faults that are in force.
void FabricResources::follow_faults(Picoseconds now) {
  close_totals();
  std::map<Id, double> capacities;
  for (const Fault& fault : plan_.faults) {
    const bool is_in_force = fault.start_ps <= now && now < fault.end_ps;
    const auto lower = [&](Id id, double rate) {
      double& min_capacity = capacities.try_emplace(id, nominal_[id]).first->second;
      if (is_in_force) min_capacity = std::min(min_capacity, rate);
    };
    const double rate = in_bytes_per_ps(fault.rate.value_or(0));
    if (fault.is_of_link()) {
      for (const PortRef end : {fault.place, plan_.topology.far_end(fault.place)})
        lower(link(end), rate);
    } else {
      for (const Part each : {kSlowFetches, kSlowStores}) lower(part(fault.place.node, each), rate);
    }
  }
  for (const auto& [id, min_capacity] : capacities) shares_.set_capacity(id, min_capacity);
}

// What has been carried.

/// The bytes that were spread over a trunk are divided evenly among its links.
std::vector<FabricResources::LinkTotals> FabricResources::link_totals() const {
  std::vector<double> bytes(carried_.begin(), carried_.begin() + nowhere_);
  for (std::size_t index = 0; trunks_ && index < trunks_->bundles.size(); ++index) {
    const std::vector<PortRef>& links = trunks_->bundles[index];
    double spread = carried_[trunk_ids_[index]];
    for (const PortRef end : links) spread -= carried_[link(end)];
    for (const PortRef end : links)
      bytes[link(end)] += std::max(0.0, spread) / static_cast<double>(links.size());
  }
  std::vector<LinkTotals> totals = closed_totals_;
  for (Id id = 0; id < totals.size(); ++id) {
    totals[id].wire_bytes += bytes[id];
    totals[id].busy_ps += shares_.capacity(id) > 0 ? bytes[id] / shares_.capacity(id) : 0;
  }
  return totals;
}

void FabricResources::close_totals() {
  closed_totals_ = link_totals();
  std::fill_n(carried_.begin(), nowhere_, 0);
  for (const Id id : trunk_ids_) carried_[id] = 0;
}

void FabricResources::add_to(NetworkSnapshot& snapshot) const {
  const Framing& framing = plan_.link.framing;
  const double frame_share = ratio(framing.largest_frame_bytes(), framing.largest_wire_bytes());
  const auto counters_at = [&](PortRef end) -> PortCounters& {
    return snapshot.devices[end.node].ports[end.port].counters;
  };
  const auto time_of = [&](double time_ps) {
    return std::min<Picoseconds>(std::llround(time_ps), snapshot.now);
  };
  const std::vector<LinkTotals> totals = link_totals();
  for (Id id = 0; id < totals.size(); ++id) {
    counters_at(ends_[id]).busy_ps = time_of(totals[id].busy_ps);
    counters_at(plan_.topology.far_end(ends_[id])).bytes_received =
        counters_at(ends_[id]).bytes_sent = std::llround(totals[id].wire_bytes * frame_share);
  }

  const BlockReport report(snapshot.measurements, snapshot.now);
  for (HostId host = 0; host < parts_.size(); ++host) {
    for (std::size_t which = 0; which < kResourceOfPart.size(); ++which) {
      if (const Id id = parts_[host][which]; id != 0)
        report.at_node(host).offer(*kResourceOfPart[which], time_of(carried_[id]));
    }
  }
  for (const auto& [place, id] : alus_)
    report_alu_time(report.at_node(place.first), time_of(carried_[id]));
}

}  // namespace weft
