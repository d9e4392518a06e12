#include <algorithm>

#include <weft/network/aggregation_manager.hpp>

namespace weft {
namespace {

const Counter kTreesBuilt("reduction.trees", "Aggregation trees that were built.");
const Counter kOperationStall("reduction.operation_stall_ns",
                              "The same, because it had all its operations outstanding.",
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

void AggregationManager::reserve(TreeRequest request) {
  if (!planner_) {
    planner_.emplace(plan_);
    watch_faults();
  }
  arrivals_.push_back({std::move(request), ++jobs_seen_});
  serve_waiting();
}

void AggregationManager::release(TreeId tree) {
  close(trees_.at(tree).job);
  serve_waiting();
}

void AggregationManager::note_out_of_retries(TreeId tree, PortRef end) {
  const PartitionMap& partition_map = context_.partition_map;
  const Picoseconds due_ps = context_.partitions.scheduler(partition_map.of(end.node)).now() +
                             partition_map.control_latency_ps();
  const std::uint64_t rank = std::uint64_t{end.node} * kMaxPorts + end.port;
  context_.partitions.meet(due_ps, MeetingTime::kEarly, rank, [this, tree, end] {
    const auto broken = trees_.find(tree);
    if (broken == trees_.end() || !broken->second.job->broken_by.empty()) return;
    const Topology& topology = plan_.topology;
    broken->second.job->broken_by =
        (topology.is_host(end.node) ? topology.node(end.node).name : topology.describe_port(end)) +
        " ran out of retries";
    review_at(now());
  });
}

void AggregationManager::count_operations(TreeId tree, HostId host, int outstanding, int unsent) {
  Tree& counted = trees_.at(tree);
  Member& member = counted.members.at(host);
  member.outstanding += outstanding;
  member.unsent += unsent;
  const PartitionId partition = context_.partition_map.of(host);
  const Picoseconds now = context_.partitions.scheduler(partition).now();
  member.at_limit.set(member.outstanding >= counted.job->grant.operations && member.unsent == 0,
                      now);
  if (const Wait wait{member.at_limit.elapsed(now), now, host}; longest_waits_[partition] < wait)
    longest_waits_[partition] = wait;
}

void AggregationManager::report(const BlockReport& report) const {
  const Wait longest = *std::max_element(longest_waits_.begin(), longest_waits_.end());
  report.add(kTreesBuilt, trees_built());
  report.add(kOperationStall, longest.length_ps);
  report.at_node(longest.host).offer(kOperationLimit, longest.length_ps);
}

HostAdapter& AggregationManager::adapter_of(HostId host) const {
  return dynamic_cast<HostAdapter&>(*devices_[host]);
}

/// The manager learns of a failed link when the routes do.
void AggregationManager::watch_faults() {
  for (const Fault& fault : plan_.faults) {
    if (fault.kind == Fault::Kind::kLinkDown && fault.start_ps + fault.reroute_ps >= now())
      review_at(fault.start_ps + fault.reroute_ps);
  }
}

/// It comes last, so that a job which ends at that instant is not disturbed.
void AggregationManager::review_at(Picoseconds time) {
  context_.partitions.meet(time, MeetingTime::kLate, /*rank=*/~std::uint64_t{0},
                           [this] { review(); });
}

/// Takes their trees from the jobs that have a broken one, and tries all that wait again.
void AggregationManager::review() {
  for (const PortRef end : links_down(plan_.faults, plan_.topology, now(), true)) {
    for (auto& [id, tree] : trees_) {
      const auto branch = tree.shape.branches.find(end.node);
      if (branch == tree.shape.branches.end()) continue;
      const std::vector<PortId>& children = branch->second.children;
      if (std::binary_search(children.begin(), children.end(), end.port))
        tree.job->broken_by = "the link of " + plan_.topology.describe_port(end) + " went down";
    }
  }
  arrivals_.splice(arrivals_.end(), waiting_);
  lines_.clear();
  arrivals_.sort([](const Job& a, const Job& b) { return a.serial < b.serial; });
  const auto first_broken = [&] {
    return std::find_if(running_.begin(), running_.end(),
                        [](const Job& job) { return !job.broken_by.empty(); });
  };
  for (auto job = first_broken(); job != running_.end(); job = first_broken()) {
    const Job failed = *job;
    close(job);
    failed.request.on_failure(failed.broken_by);
  }
  serve_waiting();
}

/// An answer may call back in, so each step starts afresh.
void AggregationManager::serve_waiting() {
  const DownLinks down = links_down(plan_.faults, plan_.topology, now(), true);
  for (;;) {
    if (retry_oldest(down)) continue;
    if (arrivals_.empty()) return;
    judge_arrival(down);
  }
}

/// Of the jobs that may fit now. Returns false if there is none.
bool AggregationManager::retry_oldest(const DownLinks& down) {
  const auto has_room = [&](SwitchIndex index) { return planner_->has_room(index); };
  auto line = lines_.end();
  Line::iterator oldest;
  for (auto each = lines_.begin(); each != lines_.end(); ++each) {
    auto& [blockers, jobs] = *each;
    const auto first = blockers.empty() ? jobs.upper_bound(retried_serial_) : jobs.begin();
    if (first == jobs.end() || (line != lines_.end() && first->first > oldest->first)) continue;
    if (!blockers.empty() && std::none_of(blockers.begin(), blockers.end(), has_room)) continue;
    line = each;
    oldest = first;
  }
  if (line == lines_.end()) return false;
  const Jobs::iterator job = line->second.extract(oldest).mapped();
  if (line->second.empty()) lines_.erase(line);
  if (auto shapes = planner_->take_all(job->request.groups, down)) {
    running_.splice(running_.end(), waiting_, job);
    start(job, std::move(*shapes));
  } else {
    add_to_line(job, down);
  }
  return true;
}

void AggregationManager::add_to_line(Jobs::iterator job, const DownLinks& down) {
  lines_[planner_->blockers_of(job->request.groups, down)].emplace(job->serial, job);
  retried_serial_ = std::max(retried_serial_, job->serial);
}

void AggregationManager::judge_arrival(const DownLinks& down) {
  const auto job = arrivals_.begin();
  const auto& groups = job->request.groups;
  if (auto shapes = planner_->take_all(groups, down)) {
    running_.splice(running_.end(), arrivals_, job);
    return start(job, std::move(*shapes));
  }
  const bool fits_alone = !running_.empty() && TreePlanner(plan_).take_all(groups, down);
  if (fits_alone && job->request.waits) {
    waiting_.splice(waiting_.end(), arrivals_, job);
    return add_to_line(job, down);
  }
  const TreeRequest request = job->request;
  arrivals_.erase(job);
  request.on_answer({{},
                     fits_alone ? "other jobs had all of a switch's trees"
                                : "its trees do not fit in switch.reduction.trees, or no "
                                  "working links join its hosts"});
}

void AggregationManager::start(Jobs::iterator job, std::vector<AggregationTree> shapes) {
  for (AggregationTree& shape : shapes) open(job, std::move(shape));
  job->request.on_answer(job->grant);
}

void AggregationManager::open(Jobs::iterator job, AggregationTree shape) {
  const TreeId id = ++last_tree_;
  Tree& tree = trees_.try_emplace(id, Tree{job, std::move(shape)}).first->second;
  tree.membership = {
      id, plan_.hca_config(job->request.groups[job->grant.trees.size()].front()).reliability};
  limit_by_engines(tree);
  job->grant.trees.push_back(id);

  const Priority priority = job->request.priority.value_or(plan_.link.default_priority);
  for (const auto& [node, branch] : tree.shape.branches) {
    TreeNode part{id, job->request.reduction, priority, tree.membership.reliability};
    for (const PortId port : branch.children) {
      const NodeId child = plan_.topology.link({node, port}).peer;
      if (plan_.topology.is_host(child)) {
        QueuePairOptions options = options_at_(child);
        options.priority = priority;
        options.membership = &tree.membership;
        const QueuePairNumber number = adapter_of(child).open(options);
        tree.members[child] = {number, min_round_trip(tree.shape, child)};
        part.children.push_back({port, child, number});
      } else {
        part.children.push_back({port, kReductionEngine, id});
      }
    }
    if (branch.parent) part.parent = {*branch.parent, kReductionEngine, id};
    engines_.open(node, std::move(part));
  }
}

/// A window of packets always holds one that asks for an acknowledgement, so a loss is noticed even
/// if it stops the whole tree.
void AggregationManager::limit_by_engines(Tree& tree) const {
  TreeGrant& grant = tree.job->grant;
  if (grant.trees.empty()) grant.operations = grant.low_latency_bytes = kUnlimited;
  std::int64_t window = kSequenceWindow;
  std::int64_t ack_every = kSequenceWindow;
  for (const auto& entry : tree.shape.branches) {
    const ReductionConfig& engine = plan_.switch_config(entry.first).reduction;
    window =
        std::min(window, engine.memory_bytes.value_or(kUnlimited) / plan_.link.framing.mtu_bytes);
    ack_every = std::min(ack_every, engine.ack_every);
    grant.operations = std::min(grant.operations, engine.operations);
    grant.low_latency_bytes = std::min(grant.low_latency_bytes, engine.low_latency_bytes);
    grant.streams = grant.streams && engine.streams;
  }
  tree.membership.window_packets = window;
  tree.membership.reliability.ack_every = std::min(ack_every, window);
  tree.membership.reliability.is_selective = false;
}

Picoseconds AggregationManager::min_round_trip(const AggregationTree& shape, HostId host) const {
  Picoseconds time_ps = 0;
  for (PortRef end = plan_.topology.far_end({host, 0});;) {
    const PortConfig port = plan_.port_config(end);
    time_ps += port.latency_in_ps() + plan_.switch_latency_ps(end.node) + port.latency_out_ps();
    const std::optional<PortId> parent = shape.branches.at(end.node).parent;
    if (!parent) return time_ps;
    time_ps += plan_.switch_latency_ps(end.node);
    end = plan_.topology.far_end({end.node, *parent});
  }
}

void AggregationManager::close(Jobs::iterator job) {
  for (const TreeId id : job->grant.trees) {
    const Tree& tree = trees_.at(id);
    for (const auto& [host, member] : tree.members) adapter_of(host).close(member.queue_pair);
    for (const auto& entry : tree.shape.branches) engines_.close(entry.first, id);
    planner_->release(tree.shape);
    trees_.erase(id);
    on_closed_(id);
  }
  running_.erase(job);
  retried_serial_ = 0;
}

}  // namespace weft
