#include "job.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

#include "collective_demand.hpp"

namespace weft {
namespace {

const Metric kTime("time_ns",
                   "From a job's start until its last rank has finished; for a collective with a "
                   "list of sizes, of the last.",
                   Metric::Scope::kSources);
const Metric kSentBytes("sent_bytes", "Payload that a job's collectives gave to adapters.",
                        Metric::Scope::kSources);
const Metric kTreeWait("tree_wait_ns", "How long a job waited for aggregation trees.",
                       Metric::Scope::kSources);
const Metric kFallbacks("fallbacks",
                        "1 if a job gave up `sharp` for its `fallback`, and otherwise 0.",
                        Metric::Scope::kSources);
const Metric kDigest(
    "result_digest",
    "With `verify`, a 48-bit hash of every rank's results: equal digests mean equal bits.",
    Metric::Scope::kSources);

constexpr Bytes kMaxVerifiedBytes = Bytes{4} << 30;

bool is_all_reduce(Collective collective) {
  return collective == Collective::kAllReduce || collective == Collective::kBarrier;
}

ServerLayout layout_of(const std::vector<HostId>& hosts, HostId gpus_per_server) {
  ServerLayout layout;
  std::unordered_map<HostId, Rank> numbers;
  for (const HostId host : hosts) {
    const auto [server, is_new] = numbers.try_emplace(host / gpus_per_server, numbers.size());
    if (is_new) layout.ranks_by_server.emplace_back();
    std::vector<Rank>& ranks = layout.ranks_by_server[server->second];
    layout.places.push_back({server->second, static_cast<Rank>(ranks.size())});
    ranks.push_back(static_cast<Rank>(layout.places.size()) - 1);
    layout.widest = std::max(layout.widest, static_cast<Rank>(ranks.size()));
  }
  return layout;
}

}  // namespace

const Metric& job_time_metric() { return kTime; }

Job::Job(const SourceContext& context, JobOptions options)
    : ProgramSource(context.prototype.start_ps),
      options_(std::move(options)),
      context_{nullptr, context.prototype, options_.reduction, context.fabric.gpus_per_server,
               context.fabric.wire_bytes},
      ranks_(options_.hosts, *this),
      salt_(Random(context.random).bits()) {
  context_.prototype.tells_receiver = true;
}

void Job::attach(Runtime& runtime) {
  ProgramSource::attach(runtime);
  context_.runtime = &runtime;
  runtime.at(start_ps(), [this] { open(); });
}

/// The last rank cannot arrive at a barrier while one computes, or has a packet still to get.
/// The oracle is shared by all ranks, and what it counts as wrong depends on which comes first.
bool Job::needs_unison(Picoseconds until_ps) const {
  if (!has_begun_ || (has_ended_ && runs_.empty())) return false;
  // After a failure, only ranks that compute can still arrive.
  if (has_failed_ && ranks_.busy_until_ps() < runtime().now()) return false;
  return verifies() || (ranks_.busy_until_ps() < until_ps &&
                        std::none_of(runs_.begin(), runs_.end(), [](const auto& entry) {
                          return entry.second.run->awaits_unsent_packet();
                        }));
}

/// Calls `tell(run, rank)`, unless another run has taken over or the job has stopped.
template <class Tell>
void Job::tell_run(CollectiveRun::Serial serial, HostId host, Tell tell) {
  std::unique_lock lock(runs_mutex_);
  const auto entry = runs_.find(serial);
  if (entry == runs_.end()) return;
  const Running running = entry->second;
  lock.unlock();
  Communicator& communicator = communicators_[running.communicator];
  tell(*running.run, communicator.rank_of.at(host));
  if (!running.run->is_over()) return;
  lock.lock();
  communicator.runs.erase(running.number);
  runs_.erase(serial);
}

void Job::on_sent_by_rank(const Message& message) {
  tell_run(CollectiveRun::serial_of(message), message.source,
           [&](CollectiveRun& run, Rank rank) { run.on_sent(rank, message); });
}

void Job::on_received_by_rank(const Message& message) {
  tell_run(CollectiveRun::serial_of(message), message.destination,
           [&](CollectiveRun& run, Rank rank) { run.on_received(rank, message); });
}

/// A lost message can never be made good, so the job stops, and leaves its trees to others.
void Job::on_message_lost() {
  has_failed_ = true;
  runs_.clear();
  release_trees();
}

void Job::report(const std::string& prefix, Metrics& metrics,
                 std::vector<Table>& /*tables*/) const {
  const CollectiveTally tally = ranks_.tally();
  metrics.set(kSentBytes, tally.sent_bytes, prefix);
  metrics.set(kTreeWait, in_ns(tree_wait_.elapsed(runtime().now())), prefix);
  metrics.set(kFallbacks, std::int64_t{fallback_note_ ? 1 : 0}, prefix);
  if (verifies() && has_ended_)
    metrics.set(kDigest, static_cast<std::int64_t>(tally.digest >> 16), prefix);
}

Findings Job::findings(bool is_idle) const {
  Findings findings;
  if (const Picoseconds waited_ps = tree_wait_.elapsed(runtime().now()); waited_ps > 0)
    findings.push_back(
        {"trees", "", "it waited " + format_duration(waited_ps) + " for other jobs' trees"});
  if (fallback_note_) findings.push_back({"trees", "", *fallback_note_});
  if (!has_ended_ && has_failed_) {
    findings.push_back({"warning", "", "it stopped, because one of its flows ran out of retries"});
  } else if (!has_ended_ && is_idle) {
    findings.push_back({"stall", "", "its ranks wait for messages that will never come"});
  }
  return findings;
}

Job::CommunicatorId Job::add_communicator(std::vector<HostId> hosts, bool may_stay_local) {
  Communicator& communicator = communicators_.emplace_back(Communicator{std::move(hosts)});
  const auto ranks = static_cast<Rank>(communicator.hosts.size());
  const auto server_of = [&](Rank rank) {
    return communicator.hosts[rank] / context_.gpus_per_server;
  };
  for (Rank rank = 0; rank < ranks; ++rank) {
    communicator.host_states.push_back(&ranks_.on_host(communicator.hosts[rank]));
    communicator.rank_of[communicator.hosts[rank]] = rank;
    if (rank == 0 || server_of(rank) != server_of(rank - 1))
      communicator.server_starts.push_back(rank);
    communicator.widest_server =
        std::max(communicator.widest_server, rank + 1 - communicator.server_starts.back());
  }
  const auto servers = static_cast<Rank>(communicator.server_starts.size());
  communicator.server_starts.push_back(ranks);
  communicator.layout = layout_of(communicator.hosts, context_.gpus_per_server);
  communicator.members.resize(communicator.hosts.size());
  const bool is_even = communicator.widest_server * servers == ranks;
  if (is_even && options_.is_hierarchical.value_or(may_stay_local || servers > 1))
    communicator.rails = communicator.widest_server;
  return communicators_.size() - 1;
}

void Job::declare_call(CommunicatorId communicator, const Call& call,
                       const TrafficContext& fabric) {
  Communicator& caller = communicators_[communicator];
  CollectiveShape shape = shape_of(communicator, call);
  if (shape.ranks == 1) return;
  const bool is_local = shape.rails == shape.ranks;
  has_all_reduce_ = has_all_reduce_ || (is_all_reduce(call.collective) && !is_local);
  Message largest = context_.prototype;
  largest.bytes = std::min(shape.elements * shape.element_bytes, shape.chunk_bytes);
  largest.source = caller.hosts[0];
  largest.destination = caller.hosts[1];
  (fabric.has_parts ? fabric.check_any_ends : fabric.check)(largest);
  if (fabric.has_parts) check_reachable(caller, shape, fabric);

  const bool aggregates = shape.algorithm == Algorithm::kSharp && !is_local;
  if (aggregates && !caller.first_tree) {
    caller.first_tree = tree_groups_.size();
    tree_groups_.resize(tree_groups_.size() + shape.rails);
    for (Rank rank = 0; rank < shape.ranks; ++rank)
      tree_groups_[*caller.first_tree + rank % shape.rails].push_back(caller.hosts[rank]);
  }
  if (aggregates)
    shape.chunk_bytes = std::min(shape.chunk_bytes, fabric.largest_operation(options_.reduction));
  const CollectivePlan plan(shape);
  if (plan.slices() >= std::int64_t{1} << CollectivePlan::kSliceBits)
    throw ValueError("the buffer would be cut into more than 2^24 chunks",
                     "use a larger chunk, or a smaller size");
  const std::int64_t held =
      std::min(shape.elements, plan.span_of(0).count * plan.slices_in_flight());
  if (verifies() && held * shape.element_bytes > kMaxVerifiedBytes / shape.ranks)
    throw ValueError("to verify it, the ranks would hold more than 4 GiB at once",
                     "use a smaller chunk or size");
}

/// In a fabric of several parts, such as rails that only NVLink joins, it follows the messages of
/// enough slices to see every channel and tree.
void Job::check_reachable(const Communicator& communicator, CollectiveShape shape,
                          const TrafficContext& fabric) const {
  if (shape.algorithm == Algorithm::kSharp) shape.algorithm = options_.fallback;
  const CollectivePlan plan(shape);
  Message message = context_.prototype;
  message.bytes = 1;
  message.may_use_nvlink = true;
  for (std::int64_t slice = 0; slice < std::min(plan.slices(), 2 * shape.channels); ++slice) {
    for (Rank rank = 0; rank < shape.ranks; ++rank) {
      message.source = message.destination = communicator.hosts[rank];
      for (CollectivePlan::Cursor cursor; const auto action = plan.action(rank, slice, cursor);
           ++cursor.index) {
        if (action->kind != Action::Kind::kSend ||
            message.destination == communicator.hosts[action->peer])
          continue;
        message.destination = communicator.hosts[action->peer];
        fabric.check(message);
      }
    }
  }
}

void Job::end_declarations(const TrafficContext& fabric) {
  can_have_trees_ = tree_groups_.empty() || fabric.trees_fit(tree_groups_);
  const auto is_hierarchical = [](const Communicator& communicator) {
    return communicator.rails > 1;
  };
  if (options_.is_hierarchical == true &&
      std::none_of(communicators_.begin(), communicators_.end(), is_hierarchical)) {
    throw ValueError(
        "a hierarchical collective needs several ranks in each server, and the same number in all",
        "set server.gpus, and list the ranks server by server");
  }
  if (options_.algorithm == Algorithm::kSharp && !has_all_reduce_)
    throw ValueError("sharp has no all-reduce between servers to do", "remove the algorithm");
}

void Job::forecast_calls(CommunicatorId communicator, const Call& call, double count,
                         const DemandSink& note) const {
  CollectiveShape shape = shape_of(communicator, call);
  if (shape.ranks == 1) return;
  shape.chunk_bytes = options_.chunk_bytes;  // a grant of trees has yet to say otherwise
  forecast_collective(CollectivePlan(shape), communicators_[communicator].hosts,
                      context_.gpus_per_server, count, [&](Demand demand) {
                        demand.start_ps = start_ps();
                        note(demand);
                      });
}

void Job::call(CommunicatorId communicator, Rank rank, const Call& call,
               std::function<void()> done) {
  if (const auto& hosts = communicators_[communicator].host_states; hosts.size() == 1)
    return hosts.front()->runtime->at(hosts.front()->runtime->now(), std::move(done));
  Fifo<Waiting>& calls = communicators_[communicator].members[rank].calls;
  calls.push({call, std::move(done)});
  if (calls.size() == 1) enter_next(communicator, rank);
}

void Job::end() {
  has_ended_ = true;
  release_trees();
  runtime().note_end(context_.prototype.group);
}

CollectiveShape Job::shape_of(CommunicatorId communicator, const Call& call) const {
  const Communicator& caller = communicators_[communicator];
  CollectiveShape shape{call.collective, fallback_note_ ? options_.fallback : options_.algorithm,
                        static_cast<Rank>(caller.hosts.size()), &caller.server_starts,
                        may_be_hierarchical(call.collective) ? caller.rails : 1};
  if (!can_do(shape.algorithm, call.collective)) shape.algorithm = Algorithm::kRing;
  shape.element_bytes = options_.reduction.format.bytes;
  const std::int64_t blocks = has_blocks(call.collective) ? shape.ranks : 1;
  shape.elements = std::max<std::int64_t>(1, call.bytes / shape.element_bytes / blocks) * blocks;
  const bool is_cut_small = shape.algorithm == Algorithm::kSharp && !context_.grant.streams;
  shape.chunk_bytes = std::min(options_.chunk_bytes,
                               is_cut_small ? context_.grant.low_latency_bytes : Bytes{kUnlimited});
  const bool turns = shape.algorithm == Algorithm::kRing && !shape.is_hierarchical();
  shape.channels = options_.channels.value_or(std::max<Rank>(2, turns ? caller.widest_server : 1));
  shape.servers = &caller.layout;
  return shape;
}

std::string Job::algorithm_text() const {
  return fallback_note_ || !can_have_trees_
             ? fmt::format("{} in place of sharp", name_of(options_.fallback))
             : name_of(options_.algorithm);
}

void Job::open() {
  if (tree_groups_.empty()) return start_ranks();
  tree_wait_.set(true, runtime().now());
  const auto on_answer = [this](const TreeGrant& grant) {
    context_.grant = grant;
    tree_wait_.set(false, runtime().now());
    if (grant.trees.empty()) fall_back(grant.refusal);
    start_ranks();
  };
  runtime().reserve_trees({tree_groups_, options_.reduction, context_.prototype.priority,
                           options_.waits_for_trees, on_answer,
                           [this](const std::string& cause) { fall_back(cause); }});
}

void Job::start_ranks() {
  has_begun_ = true;
  begin();
}

/// The calls that were in the trees start again, from their ranks' inputs.
void Job::fall_back(const std::string& cause) {
  context_.grant = {};
  fallback_note_ = fmt::format("at {} it fell back from sharp to {}, because {}",
                               format_duration(runtime().now()), name_of(options_.fallback), cause);
  // Serials depend on which thread came first.
  std::map<std::pair<CommunicatorId, std::int64_t>, CollectiveRun::Serial> in_trees;
  for (const auto& [serial, running] : runs_) {
    if (running.run->shape().algorithm == Algorithm::kSharp)
      in_trees[{running.communicator, running.number}] = serial;
  }
  for (const auto& entry : in_trees) {
    const Running broken = std::move(runs_.extract(entry.second).mapped());
    Communicator& caller = communicators_[broken.communicator];
    caller.runs.erase(broken.number);
    const auto serial = find_or_add_run(broken.communicator, broken.number, broken.call);
    for (const Rank rank : runs_.at(serial).run->take_over(*broken.run)) {
      caller.host_states[rank]->runtime->at(
          runtime().now(), [this, serial, host = caller.hosts[rank]] {
            tell_run(serial, host, std::mem_fn(&CollectiveRun::restart));
          });
    }
  }
}

void Job::enter_next(CommunicatorId communicator, Rank rank) {
  if (has_failed_) return;
  Member& member = communicators_[communicator].members[rank];
  const auto done = [this, communicator, rank, &member] {
    const Waiting finished = member.calls.pop();
    ++member.calls_done;
    if (!member.calls.empty()) enter_next(communicator, rank);
    finished.done();
  };
  tell_run(find_or_add_run(communicator, member.calls_done, member.calls.front().call),
           communicators_[communicator].hosts[rank],
           [&](CollectiveRun& run, Rank /*the same*/) { run.enter(rank, done); });
}

CollectiveRun::Serial Job::find_or_add_run(CommunicatorId communicator, std::int64_t number,
                                           const Call& call) {
  const std::lock_guard lock(runs_mutex_);
  Communicator& caller = communicators_[communicator];
  if (const auto known = caller.runs.find(number); known != caller.runs.end()) return known->second;
  do {
    next_serial_ = (next_serial_ + 1) % (1U << CollectiveRun::kSerialBits);
  } while (runs_.count(next_serial_) != 0);
  runs_[next_serial_] = {
      communicator, number, call,
      std::make_shared<CollectiveRun>(context_, shape_of(communicator, call), caller.host_states,
                                      caller.first_tree.value_or(0), next_serial_,
                                      mix_bits(mix_bits(salt_ + communicator) + number))};
  return caller.runs[number] = next_serial_;
}

void Job::release_trees() {
  const std::vector<TreeId> trees = std::exchange(context_.grant.trees, {});
  if (!trees.empty()) runtime().release_trees(trees.front());
}

}  // namespace weft
