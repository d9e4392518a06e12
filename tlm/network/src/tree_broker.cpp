#include <algorithm>

#include <weft/network/tree_broker.hpp>

namespace weft {
namespace {

const Counter kTreesBuilt("reduction.trees", "Aggregation trees that were built.");

}  // namespace

void TreeBroker::reserve(TreeRequest request) {
  if (!planner_) {
    planner_.emplace(plan_);
    watch_faults();
  }
  arrivals_.push_back({std::move(request), ++jobs_seen_});
  serve_waiting();
}

void TreeBroker::release(TreeId tree) {
  close(trees_.at(tree).job);
  serve_waiting();
}

void TreeBroker::note_broken(TreeId tree, const std::string& cause) {
  const auto broken = trees_.find(tree);
  if (broken == trees_.end() || !broken->second.job->broken_by.empty()) return;
  broken->second.job->broken_by = cause;
  review_at(now());
}

void TreeBroker::report(const BlockReport& report) const { report.add(kTreesBuilt, trees_built()); }

/// The broker learns of a failed link at the time when the routes change.
void TreeBroker::watch_faults() {
  for (const Fault& fault : plan_.faults) {
    if (fault.kind == Fault::Kind::kLinkDown && fault.start_ps + fault.reroute_ps >= now())
      review_at(fault.start_ps + fault.reroute_ps);
  }
}

/// The review comes last in its instant, so that it does not disturb a job that ends at that
/// instant.
void TreeBroker::review_at(Picoseconds time) {
  partitions_.meet(time, MeetingTime::kLate, /*rank=*/~std::uint64_t{0}, [this] { review(); });
}

/// Takes the trees from each job that has a broken tree, and then tries every waiting job again.
void TreeBroker::review() {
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

/// A job's callback may call the broker again, so each step of the loop starts afresh.
void TreeBroker::serve_waiting() {
  const DownLinks down = links_down(plan_.faults, plan_.topology, now(), true);
  for (;;) {
    if (retry_oldest(down)) continue;
    if (arrivals_.empty()) return;
    judge_arrival(down);
  }
}

/// Tries the oldest of the waiting jobs that may fit now. Returns false if there is no such job.
bool TreeBroker::retry_oldest(const DownLinks& down) {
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

void TreeBroker::add_to_line(Jobs::iterator job, const DownLinks& down) {
  lines_[planner_->blockers_of(job->request.groups, down)].emplace(job->serial, job);
  retried_serial_ = std::max(retried_serial_, job->serial);
}

void TreeBroker::judge_arrival(const DownLinks& down) {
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

void TreeBroker::start(Jobs::iterator job, std::vector<AggregationTree> shapes) {
  TreeGrant& grant = job->grant;
  grant.operations = grant.low_latency_bytes = kUnlimited;
  for (AggregationTree& shape : shapes) {
    const TreeId id = ++last_tree_;
    const Tree& tree = trees_.try_emplace(id, Tree{job, std::move(shape)}).first->second;
    for (const auto& entry : tree.shape.branches) {
      const ReductionConfig& engine = plan_.switch_config(entry.first).reduction;
      grant.operations = std::min(grant.operations, engine.operations);
      grant.low_latency_bytes = std::min(grant.low_latency_bytes, engine.low_latency_bytes);
      grant.streams = grant.streams && engine.streams;
    }
    grant.trees.push_back(id);
    builder_.open(id, tree.shape, job->request, grant);
  }
  job->request.on_answer(grant);
}

void TreeBroker::close(Jobs::iterator job) {
  for (const TreeId id : job->grant.trees) {
    const auto entry = trees_.extract(id);
    builder_.close(id, entry.mapped().shape);
    planner_->release(entry.mapped().shape);
  }
  running_.erase(job);
  retried_serial_ = 0;
}

std::int64_t window_packets_of(const FabricPlan& plan, const AggregationTree& shape) {
  std::int64_t window = kSequenceWindow;
  for (const auto& entry : shape.branches) {
    const ReductionConfig& engine = plan.switch_config(entry.first).reduction;
    window =
        std::min(window, engine.memory_bytes.value_or(kUnlimited) / plan.link.framing.mtu_bytes);
  }
  return window;
}

Picoseconds min_round_trip_ps(const FabricPlan& plan, const AggregationTree& shape, HostId host) {
  Picoseconds time_ps = 0;
  for (PortRef end = plan.topology.far_end({host, 0});;) {
    const PortConfig port = plan.port_config(end);
    time_ps += port.latency_in_ps() + plan.switch_latency_ps(end.node) + port.latency_out_ps();
    const std::optional<PortId> parent = shape.branches.at(end.node).parent;
    if (!parent) return time_ps;
    time_ps += plan.switch_latency_ps(end.node);
    end = plan.topology.far_end({end.node, *parent});
  }
}

}  // namespace weft
