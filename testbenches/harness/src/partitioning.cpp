#include "partitioning.hpp"

#include <algorithm>

#include <weft/base/thread_pool.hpp>
#include <weft/harness/forecast.hpp>
#include <weft/network/network.hpp>
#include <weft/network/peer_numbers.hpp>

namespace weft {
namespace {

/// With fewer links, a thread spends more time at barriers than it saves.
constexpr std::int64_t kLinksPerThread = 192;

/// Returns the default number of threads. If all hosts must stay in one partition,
/// every frame crosses a cut, which costs more than threads save.
int threads_that_help(const RunPlan& plan, const CutRequest& request) {
  if (!request.may_spread_hosts || !devices_let_hosts_spread(plan.fabric, true)) return 1;
  return static_cast<int>(std::clamp<std::int64_t>(
      plan.fabric.topology.link_count() / kLinksPerThread, 1, usable_cores()));
}

bool may_be_cut(const RunPlan& plan, const CutRequest& request) {
  if (plan.partitions) return *plan.partitions > 1;
  return (plan.threads ? *plan.threads : threads_that_help(plan, request)) > 1;
}

void apply_forecast(RunPlan& plan, CutRequest& request) {
  const TrafficForecast forecast(plan);
  if (forecast.unknown_sources().empty()) request.host_loads = forecast.host_loads();
  // Spread hosts have a limit on their queue pairs. The default threads must not make a run hit
  // that limit.
  if (!plan.threads && forecast.max_listed_messages() >
                           PeerNumbers::share_of_each(plan.fabric.topology.host_count()))
    request.may_spread_hosts = false;
}

}  // namespace

PartitionMap partition_fabric(RunPlan& plan) {
  CutRequest request;
  if (const Settings& settings = plan.scenario.settings; !network_traits_in(settings).can_be_cut) {
    request.count = plan.partitions > 1 || plan.threads > 1 ? 2 : 1;
    request.obstacle = "fidelity is " + settings.text("fidelity");
    plan.threads = 1;
    return PartitionMap(plan.fabric, request);
  }
  request.may_spread_hosts = true;
  for (const NamedSource& named : plan.sources) {
    if (named.source->couples_hosts()) request.may_spread_hosts = false;
    if (!named.source->host_programs().empty()) request.has_signals = true;
  }
  if (may_be_cut(plan, request)) apply_forecast(plan, request);
  request.threads = plan.threads ? *plan.threads : threads_that_help(plan, request);
  // Modules that have SystemC processes get a partition of their own, which runs while the others
  // wait.
  const int own_count =
      request.threads + (request.threads > 1 && plan.fabric.has_processes() ? 1 : 0);
  request.count = plan.partitions.value_or(std::min<int>(own_count, kMaxPartitions));
  PartitionMap partition_map(plan.fabric, request);
  if (plan.partitions && partition_map.count() < *plan.partitions &&
      partition_map.lookahead_ps() == 0)
    throw InputError({"partitions"}, partition_map.why_uncut(), "use one partition");
  plan.threads = std::min<int>(request.threads, partition_map.count());
  return partition_map;
}

}  // namespace weft
