#include "collective_demand.hpp"

#include <map>

#include <weft/base/random.hpp>

namespace weft {
namespace {

/// Following every rank could take time in proportion to the square of their number. So a few ranks
/// stand for all.
constexpr Rank kSampledRanks = 32;
/// A rank with more peers than this is treated as sending to any host.
constexpr std::size_t kMaxPeers = 32;

/// What a rank sends in the first slice. The key is the distance in ranks to the peer, or 0 for the
/// rank's aggregation tree.
std::map<Rank, Demand> demands_of(const CollectivePlan& plan, Rank rank) {
  const CollectiveShape& shape = plan.shape();
  std::map<Rank, Demand> demands;
  for (CollectivePlan::Cursor cursor; const auto action = plan.action(rank, 0, cursor);
       ++cursor.index) {
    const bool aggregates = action->kind == Action::Kind::kAggregate;
    if (!aggregates && action->kind != Action::Kind::kSend) continue;
    const Rank offset = aggregates ? 0 : (action->peer - rank + shape.ranks) % shape.ranks;
    const bool is_one_of_many = offset != 0 && demands.size() >= kMaxPeers;
    Demand& demand = is_one_of_many ? demands.rbegin()->second
                                    : demands.try_emplace(offset, Demand{0, 0, 0, 0}).first->second;
    const auto bytes = static_cast<double>(action->span.count * shape.element_bytes);
    demand.mean_bytes += (bytes - demand.mean_bytes) / ++demand.messages;
    if (aggregates) demand.goal = Demand::Goal::kAggregationTree;
    if (is_one_of_many) demand.goal = Demand::Goal::kAnyHost;
  }
  return demands;
}

}  // namespace

void forecast_collective(const CollectivePlan& plan, const std::vector<HostId>& hosts,
                         HostId gpus_per_server, double calls, const DemandSink& note) {
  const Rank ranks = plan.shape().ranks;
  const double slices = ratio(plan.shape().elements, plan.span_of(0).count);
  const Rank run = divide_up(ranks, kSampledRanks);
  for (Rank first = 0; first < ranks; first += run) {
    const Rank count = std::min(run, ranks - first);
    const auto sampled = first + static_cast<Rank>(mix_bits(first + 1) % count);
    for (auto [offset, demand] : demands_of(plan, sampled)) {
      demand.messages *= slices * calls;
      demand.has_few_connections = demand.waits = true;
      for (Rank rank = first; rank < first + count; ++rank) {
        demand.source = hosts[rank];
        demand.destination =
            hosts[offset == 0 ? rank % plan.shape().rails : (rank + offset) % ranks];
        if (demand.goal != Demand::Goal::kDestination ||
            demand.source / gpus_per_server != demand.destination / gpus_per_server)
          note(demand);
      }
    }
  }
}

}  // namespace weft
