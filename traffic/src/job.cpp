#include "job.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

const Metric kTime("time_ns",
                   "The time from a job's start until its last rank has finished. For a collective "
                   "with a list of sizes, it is the time of the last size.",
                   Metric::Scope::kSources);
const Metric kSentBytes("sent_bytes", "Payload that a job's collectives gave to adapters.",
                        Metric::Scope::kSources);
const Metric kTreeWait("tree_wait_ns", "How long a job waited for aggregation trees.",
                       Metric::Scope::kSources);
const Metric kFallbacks("fallbacks",
                        "1 if a job gave up `sharp` for its `fallback`, and otherwise 0.",
                        Metric::Scope::kSources);
const Metric kDigest("result_digest",
                     "With `verify`, a 48-bit hash of every rank's results. Runs with equal "
                     "digests computed the same bits.",
                     Metric::Scope::kSources);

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
      context_{nullptr,
               context.prototype,
               options_.reduction,
               context.fabric.gpus_per_server,
               context.fabric.wire_bytes,
               options_.algorithm,
               options_.fallback,
               false,
               options_.channels},
      ranks_(options_.hosts, *this),
      salt_(Random(context.random).bits()) {
  context_.prototype.tells_receiver = true;
  is_library_thread_safe_ = CollectiveLibraries::is_thread_safe(options_.library);
  library_ = CollectiveLibraries::find(options_.library)(context, context_);
}

void Job::attach(Runtime& runtime) {
  ProgramSource::attach(runtime);
  context_.runtime = &runtime;
  if (runtime.streams() != nullptr) folder_.emplace(*library_);
  runtime.at(start_ps(), [this] { open(); });
}

/// Unison is needed when the last rank may arrive at the job's barrier, which is a meeting with no
/// latency. That cannot happen while some rank computes, or waits for an unsent packet. A job that
/// verifies always needs unison: all ranks share the oracle, and what it counts as wrong depends on
/// which rank comes first.
bool Job::needs_unison(Picoseconds until_ps) const {
  if (!has_begun_ || (has_ended_ && runs_.empty())) return false;
  if (!is_library_thread_safe_) return true;
  // After a failure, only the ranks that are computing can still arrive.
  if (has_failed_ && ranks_.busy_until_ps() < runtime().now()) return false;
  return verifies() || (ranks_.busy_until_ps() < until_ps &&
                        std::none_of(runs_.begin(), runs_.end(), [](const auto& entry) {
                          return entry.second.run->awaits_unsent_packet();
                        }));
}

/// Calls `notify(run, rank)` for a message's run, unless another run has taken over or the job has
/// stopped.
template <class Notify>
void Job::notify_run(const Message& message, HostId host, Notify notify) {
  std::unique_lock lock(runs_mutex_);
  const auto entry = runs_.find(CollectiveRun::serial_of(message));
  if (entry == runs_.end()) return;
  const std::shared_ptr<CollectiveRun> run = entry->second.run;
  const Group& group = groups_[entry->second.communicator];
  lock.unlock();
  notify(*run, group.rank_of.at(host));
}

void Job::on_sent_by_rank(const Message& message) {
  notify_run(message, message.source,
             [&](CollectiveRun& run, Rank rank) { run.on_sent(rank, message); });
}

void Job::on_received_by_rank(const Message& message) {
  notify_run(message, message.destination,
             [&](CollectiveRun& run, Rank rank) { run.on_received(rank, message); });
}

/// A lost message is never sent again. So the job stops, and frees its trees for other jobs.
void Job::on_message_lost() {
  has_failed_ = true;
  for (const auto& entry : runs_) entry.second.run->abandon();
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
    findings.push_back(
        {"stall", "",
         std::string("its ranks wait for messages that will never come") +
             (options_.algorithm == "multicast" ? "; multicast does not repeat a lost datagram"
                                                : "")});
  }
  return findings;
}

void Job::log_ranks(const RankLogOpener& open) {
  logs_.clear();
  for (const HostId host : options_.hosts) logs_.push_back(open(ranks_.rank_on(host), host));
}

Job::CommunicatorId Job::add_communicator(std::vector<HostId> hosts, bool may_stay_local,
                                          const char* track) {
  Group& group = groups_.emplace_back(Group{
      {groups_.size(), hosts, layout_of(hosts, context_.gpus_per_server), may_stay_local}, track});
  for (const HostId host : hosts) {
    group.rank_of[host] = static_cast<Rank>(group.memberships.size());
    group.memberships.push_back({&ranks_.on_host(host)});
  }
  group.members.resize(hosts.size());
  library_->add_communicator(group.communicator);
  return group.communicator.id;
}

void Job::declare_call(CommunicatorId communicator, const Call& call,
                       const TrafficContext& fabric) {
  Group& group = groups_[communicator];
  if (group.communicator.ranks() == 1) return;
  const CollectiveLibrary::TreeGroups trees = library_->declare(group.communicator, call, fabric);
  if (trees.empty() || group.first_tree) return;
  group.first_tree = tree_groups_.size();
  tree_groups_.insert(tree_groups_.end(), trees.begin(), trees.end());
}

void Job::end_declarations(const TrafficContext& fabric) {
  can_have_trees_ = tree_groups_.empty() || fabric.trees_fit(tree_groups_);
  library_->end_declarations();
}

void Job::forecast_calls(CommunicatorId communicator, const Call& call, double count,
                         const DemandSink& note) const {
  const Communicator& caller = groups_[communicator].communicator;
  if (caller.ranks() == 1) return;
  library_->forecast(caller, call, count, [&](Demand demand) {
    demand.start_ps = start_ps();
    note(demand);
  });
}

void Job::call(CommunicatorId communicator, Rank rank, const Call& call,
               std::function<void()> done) {
  Group& group = groups_[communicator];
  if (group.communicator.ranks() == 1) {
    HostRuntime& alone = *group.memberships.front().host->runtime;
    return alone.at(alone.now(), std::move(done));
  }
  Fifo<Waiting>& calls = group.members[rank].calls;
  calls.push({call, std::move(done)});
  if (calls.size() == 1) enter_next(communicator, rank);
}

void Job::end() {
  has_ended_ = true;
  release_trees();
  runtime().note_end(context_.prototype.group);
}

CollectiveMethod Job::method_of(CommunicatorId communicator, const Call& call) const {
  return library_->method_of(groups_[communicator].communicator, call);
}

Bytes Job::moved_bytes(CommunicatorId communicator) const {
  Bytes bytes = 0;
  for (const CollectiveMembership& membership : groups_[communicator].memberships)
    bytes += membership.moved_bytes;
  return bytes;
}

std::string Job::algorithm_text() const {
  return fallback_note_ || !can_have_trees_
             ? library_->algorithm_text(options_.fallback) + " in place of sharp"
             : library_->algorithm_text(options_.algorithm);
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

/// Changes to the fallback algorithm. The calls that were using trees start again, from their
/// ranks' inputs.
void Job::fall_back(const std::string& cause) {
  context_.grant = {};
  context_.algorithm = options_.fallback;
  context_.has_fallen_back = true;
  if (folder_) folder_->forget();
  fallback_note_ = fmt::format("at {} it fell back from sharp to {}, because {}",
                               format_duration(runtime().now()),
                               library_->algorithm_text(options_.fallback), cause);
  // Serial numbers depend on which thread came first, so the runs are sorted by communicator and
  // call.
  std::map<std::pair<CommunicatorId, std::int64_t>, Running> in_trees;
  for (const auto& [serial, running] : runs_) {
    if (running.run->uses_trees())
      in_trees.emplace(std::pair(running.communicator, running.number), running);
  }
  for (const auto& [place, broken] : in_trees) {
    forget_run(broken.communicator, broken.number);
    const auto run = find_or_add_run(broken.communicator, broken.number, broken.call);
    for (const Rank rank : run->take_over(*broken.run)) {
      groups_[broken.communicator].memberships[rank].host->runtime->at(runtime().now(),
                                                                       [this, run, rank] {
                                                                         if (!has_failed_)
                                                                           run->begin(rank);
                                                                       });
    }
  }
}

void Job::enter_next(CommunicatorId communicator, Rank rank) {
  if (has_failed_) return;
  Group& group = groups_[communicator];
  Member& member = group.members[rank];
  if (RankLog* log = log_of_member(group, rank))
    log->begin(communicator, slice_of_call(group, rank),
               group.memberships[rank].host->runtime->now());
  find_or_add_run(communicator, member.calls_done, member.calls.front().call)
      ->enter(rank, [this, communicator, rank, &member] {
        if (RankLog* log = log_of_member(groups_[communicator], rank))
          log->end(communicator, groups_[communicator].memberships[rank].host->runtime->now());
        const Waiting finished = member.calls.pop();
        ++member.calls_done;
        if (!member.calls.empty()) enter_next(communicator, rank);
        finished.done();
      });
}

RankLog* Job::log_of_member(const Group& group, Rank member) const {
  if (logs_.empty() || group.track == nullptr) return nullptr;
  return logs_[ranks_.rank_on(group.communicator.hosts[member])];
}

TimelineSlice Job::slice_of_call(const Group& group, Rank member) const {
  const Communicator& callers = group.communicator;
  const Member& caller = group.members[member];
  const Call& made = caller.calls.front().call;
  TimelineSlice slice{group.track, name_of(made.collective), {{"bytes", count_of(made.bytes)}}};
  if (made.collective == Collective::kSend) {
    if (member == 1) slice.name = "receive";
    slice.track += " " + slice.name + "s";
    slice.details.emplace_back("peer", ranks_.rank_on(callers.hosts[1 - member]));
  } else {
    slice.details.emplace_back("ranks", callers.ranks());
  }
  slice.details.emplace_back("group", static_cast<std::int64_t>(callers.id));
  slice.details.emplace_back("call", caller.calls_done);
  return slice;
}

std::shared_ptr<CollectiveRun> Job::find_or_add_run(CommunicatorId communicator,
                                                    std::int64_t number, const Call& call) {
  const std::lock_guard lock(runs_mutex_);
  Group& group = groups_[communicator];
  if (const auto known = group.runs.find(number); known != group.runs.end())
    return runs_.at(known->second).run;
  if (runs_.size() == 1U << CollectiveRun::kSerialBits) {
    throw InputError({},
                     fmt::format("a job has {} calls in progress, which is the most",
                                 with_commas(static_cast<std::int64_t>(runs_.size()))),
                     "make the ranks that run ahead wait for the others, as by a barrier");
  }
  do {
    next_serial_ = (next_serial_ + 1) % (1U << CollectiveRun::kSerialBits);
  } while (runs_.count(next_serial_) != 0);
  CollectiveRun::Setup setup{context_,
                             group.communicator,
                             group.memberships,
                             call,
                             group.first_tree.value_or(0),
                             next_serial_,
                             mix_bits(mix_bits(salt_ + communicator) + number),
                             [this, communicator, number] { forget_run(communicator, number); }};
  auto run = folder_ ? folder_->start(std::move(setup)) : library_->start(std::move(setup));
  group.runs[number] = next_serial_;
  runs_[next_serial_] = {communicator, number, call, run};
  return run;
}

void Job::forget_run(CommunicatorId communicator, std::int64_t number) {
  const std::lock_guard lock(runs_mutex_);
  runs_.erase(groups_[communicator].runs.extract(number).mapped());
}

void Job::release_trees() {
  const std::vector<TreeId> trees = std::exchange(context_.grant.trees, {});
  if (!trees.empty()) runtime().release_trees(trees.front());
}

}  // namespace weft
