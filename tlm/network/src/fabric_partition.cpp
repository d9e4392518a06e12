#include <weft/network/fabric_partition.hpp>

namespace weft {
namespace {

/// A smaller fabric stays in the CPU's cache, so prefetching would not help.
constexpr NodeId kMinNodesToPrefetch = 256;

}  // namespace

FabricPartition::Software::Software(FabricPartition& partition,
                                    const std::vector<std::unique_ptr<NodeModule>>& devices,
                                    AggregationManager& aggregation,
                                    const std::function<void(FlowNotice)>& send_notice)
    : hosts(partition.context_.plan, partition.context_.partition_map, partition.id_, devices),
      flows(partition.context_.plan, partition.paths, hosts, memory, partition.observer_,
            send_notice),
      responder(partition.context_.plan, hosts, memory, partition.observer_),
      operands(partition.context_.plan, hosts, memory, partition.observer_, aggregation),
      multicasts(partition.context_.plan, partition.paths, hosts, memory, partition.observer_,
                 send_notice) {
  const FabricPlan& plan = partition.context_.plan;
  for (const std::vector<HostId>& group : plan.multicast_groups) {
    for (const HostId host : group) {
      if (partition.context_.partition_map.of(host) == partition.id_)
        members.try_emplace(host, hosts[host], plan.link.framing.mtu_bytes, partition.observer_);
    }
  }
}

void FabricPartition::Software::on_notice(FlowNotice& notice) {
  if (notice.far != kMulticastQueuePair) return responder.on_notice(notice);
  members.at(notice.message.destination).on_notice(notice);
}

FabricPartition::FabricPartition(const NetworkContext& context, PartitionId id, Rerouter& rerouter,
                                 const PathModel& paths_like)
    : scheduler(context.partitions.scheduler(id)),
      faults(context, id, rerouter),
      paths(paths_like),
      nvlink(context, id),
      marks(context.partition_map.window_ps()),
      context_(context),
      id_(id),
      observer_(*context.observers[id]),
      requests_posted_(context.partition_map.hosts_in(id).size()) {
  if (context.plan.topology.node_count() >= kMinNodesToPrefetch) scheduler.prefetch_for_actors();
  faults.on_reroute([this](const std::vector<RouteTable>& routes) { paths.follow(routes); });
}

std::unique_ptr<NodeModule> FabricPartition::make_device(NodeId node) {
  const FabricPlan& plan = context_.plan;
  const bool is_host = plan.topology.is_host(node);
  const NodeId number = is_host ? node : node - plan.topology.host_count();
  DeviceContext device{scheduler, plan.link, packets, payloads, plan.seed, number};
  device.names_blocks = context_.names_blocks || !plan.is_thread_safe(node);
  // The scheduler decouples only the actors whose numbers are below the count of switches. So a
  // switch that must keep strict time order gets a higher number.
  if (const auto ordered = plan.ordered_switches.find(node); ordered != plan.ordered_switches.end())
    device.number =
        plan.topology.switch_count() + std::distance(plan.ordered_switches.begin(), ordered);
  return plan.model_of(node).make({plan.topology.node(node).name.c_str(), device, plan, node,
                                   plan.ports_of(node), is_host ? nullptr : &faults.routes_of(node),
                                   *this, &faults});
}

void FabricPartition::attach(const std::vector<std::unique_ptr<NodeModule>>& devices,
                             AggregationManager& aggregation, Channel<FlowNotice>& notices) {
  faults.attach(devices);
  software.emplace(*this, devices, aggregation, [this, &notices](FlowNotice notice) {
    const PartitionMap& partition_map = context_.partition_map;
    const PartitionId to = partition_map.of(notice.message.destination);
    const HostId sender = notice.message.source;
    const Picoseconds latency_ps =
        partition_map.notice_latency_ps(sender, notice.message.destination);
    notices.send(id_, to, scheduler.now() + latency_ps, sender, std::move(notice));
  });
}

Flow FabricPartition::next_flow(const Message& message) {
  Flow flow{flows_posted_++, message};
  flow.message.start_ps = scheduler.now();
  flow.message.priority = message.priority.value_or(context_.plan.link.default_priority);
  return flow;
}

RequestId FabricPartition::next_request(HostId host) {
  return requests_posted_[context_.partition_map.place_of(host)]++ * kMaxHosts + host;
}

}  // namespace weft
