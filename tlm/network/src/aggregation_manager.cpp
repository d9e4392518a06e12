#include <algorithm>

#include <weft/network/aggregation_manager.hpp>

namespace weft {
namespace {

const Counter kOperationStall(
    "reduction.operation_stall_ns",
    "The maximum, over all members of aggregation trees, of the total time for which a member "
    "could not send because it had all its operations outstanding.",
    Counter::Kind::kPeakTime);

const Resource kOperationLimit{
    Resource::Kind::kDelay,
    "the round trip of its tree, with all of switch.reduction.operations outstanding {}", 80};

}  // namespace

AggregationManager::AggregationManager(const NetworkContext& context,
                                       const std::vector<std::unique_ptr<NodeModule>>& devices,
                                       std::function<QueuePairOptions(HostId)> options_at,
                                       std::function<void(TreeId)> on_closed)
    : context_(context),
      plan_(context.plan),
      devices_(devices),
      engines_(context, devices,
               [this](PortRef end, TreeId tree) { note_out_of_retries(tree, end); }),
      options_at_(std::move(options_at)),
      on_closed_(std::move(on_closed)),
      longest_waits_(context.partition_map.count()) {}

void AggregationManager::note_out_of_retries(TreeId tree, PortRef end) {
  const PartitionMap& partition_map = context_.partition_map;
  const Picoseconds due_ps = context_.partitions.scheduler(partition_map.of(end.node)).now() +
                             partition_map.control_latency_ps();
  const std::uint64_t rank = std::uint64_t{end.node} * kMaxPorts + end.port;
  context_.partitions.meet(due_ps, MeetingTime::kEarly, rank, [this, tree, end] {
    const Topology& topology = plan_.topology;
    broker_.note_broken(tree, (topology.is_host(end.node) ? topology.node(end.node).name
                                                          : topology.describe_port(end)) +
                                  " ran out of retries");
  });
}

void AggregationManager::count_operations(TreeId tree, HostId host, int outstanding, int unsent) {
  Tree& counted = trees_.at(tree);
  Member& member = counted.members.at(host);
  member.outstanding += outstanding;
  member.unsent += unsent;
  const PartitionId partition = context_.partition_map.of(host);
  const Picoseconds now = context_.partitions.scheduler(partition).now();
  member.at_limit.set(member.outstanding >= counted.grant.operations && member.unsent == 0, now);
  if (const Wait wait{member.at_limit.elapsed(now), now, host}; longest_waits_[partition] < wait)
    longest_waits_[partition] = wait;
}

void AggregationManager::report(const BlockReport& report) const {
  const Wait longest = *std::max_element(longest_waits_.begin(), longest_waits_.end());
  broker_.report(report);
  report.add(kOperationStall, longest.length_ps);
  report.at_node(longest.host).offer(kOperationLimit, longest.length_ps);
}

HostAdapter& AggregationManager::adapter_of(HostId host) const {
  return dynamic_cast<HostAdapter&>(*devices_[host]);
}

/// `ack_every` is at most the window, so every window has a packet that asks for an
/// acknowledgement. A loss is then noticed even if it stops the whole tree.
TreeMembership AggregationManager::membership_of(TreeId id, const AggregationTree& shape,
                                                 HostId first_host) const {
  TreeMembership membership{id, plan_.hca_config(first_host).reliability};
  std::int64_t ack_every = membership.window_packets = window_packets_of(plan_, shape);
  for (const auto& entry : shape.branches)
    ack_every = std::min(ack_every, plan_.switch_config(entry.first).reduction.ack_every);
  membership.reliability.ack_every = ack_every;
  membership.reliability.is_selective = false;
  return membership;
}

void AggregationManager::open(TreeId id, const AggregationTree& shape, const TreeRequest& request,
                              const TreeGrant& grant) {
  const HostId first_host = request.groups[grant.trees.size() - 1].front();
  Tree& tree =
      trees_.try_emplace(id, Tree{grant, membership_of(id, shape, first_host)}).first->second;
  const Priority priority = request.priority.value_or(plan_.link.default_priority);
  for (const auto& [node, branch] : shape.branches) {
    TreeNode part{id, request.reduction, priority, tree.membership.reliability};
    for (const PortId port : branch.children) {
      const NodeId child = plan_.topology.link({node, port}).peer;
      if (plan_.topology.is_host(child)) {
        QueuePairOptions options = options_at_(child);
        options.priority = priority;
        options.membership = &tree.membership;
        const QueuePairNumber number = adapter_of(child).open(options);
        tree.members[child] = {number, min_round_trip_ps(plan_, shape, child)};
        part.children.push_back({port, child, number});
      } else {
        part.children.push_back({port, kReductionEngine, id});
      }
    }
    if (branch.parent) part.parent = {*branch.parent, kReductionEngine, id};
    engines_.open(node, std::move(part));
  }
}

void AggregationManager::close(TreeId id, const AggregationTree& shape) {
  for (const auto& [host, member] : trees_.at(id).members)
    adapter_of(host).close(member.queue_pair);
  for (const auto& entry : shape.branches) engines_.close(entry.first, id);
  trees_.erase(id);
  on_closed_(id);
}

}  // namespace weft
