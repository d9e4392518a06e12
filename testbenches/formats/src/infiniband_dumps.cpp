#include "infiniband_dumps.hpp"

#include <algorithm>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/subnets.hpp>

namespace weft {
namespace {

/// Refuses a switch that is in two dumps, since one subnet that was dumped twice would look like
/// two.
void refuse_shared_switches(const std::vector<InfinibandDump>& dumps) {
  std::map<std::uint64_t, const InfinibandDump*> dump_of_guid;
  for (const InfinibandDump& dump : dumps) {
    for (NodeId id = dump.topology.host_count(); id < dump.topology.node_count(); ++id) {
      const Topology::Node& node = dump.topology.node(id);
      if (node.is_router || node.guid == 0 ||
          dump_of_guid.emplace(node.guid, &dump).first->second == &dump)
        continue;
      throw InputError({dump.source}, "switch " + excerpt(node.label) + " is in another dump too",
                       "give one dump of each subnet");
    }
  }
}

void refuse_errors_of_kept_routers(const std::set<NodeId>& lone, const Topology& whole,
                                   const std::vector<InfinibandDump>& dumps) {
  std::set<std::string> left_out;
  for (const NodeId id : lone) left_out.insert(whole.node(id).label);
  for (const InfinibandDump& dump : dumps) {
    for (const auto& [label, router] : dump.routers) {
      if (router.error && left_out.count(label) == 0) throw InputError(*router.error);
    }
  }
}

std::string warning_of(const std::set<NodeId>& lone, const Topology& whole,
                       const std::vector<InfinibandDump>& dumps) {
  const std::string& label = whole.node(*lone.begin()).label;
  const auto dump = std::find_if(dumps.begin(), dumps.end(), [&](const InfinibandDump& each) {
    return each.routers.count(label) != 0;
  });
  const auto count = static_cast<std::int64_t>(lone.size());
  return Origin{dump->source, dump->routers.at(label).line}.text() +
         ": this router is left out with its links, since it joins no second subnet" +
         (count == 1 ? "" : " (" + counted(count, "router") + " in all)");
}

}  // namespace

Topology join_dumps(std::vector<InfinibandDump> dumps) {
  if (dumps.size() == 1 && dumps.front().routers.empty()) return std::move(dumps.front().topology);
  refuse_shared_switches(dumps);
  std::vector<Topology> pieces;
  pieces.reserve(dumps.size());
  for (InfinibandDump& dump : dumps) pieces.push_back(std::move(dump.topology));
  try {
    Topology whole = join_at_routers(pieces);
    const std::set<NodeId> lone = find_lone_routers(whole);
    refuse_errors_of_kept_routers(lone, whole, dumps);
    if (lone.empty()) return whole;
    whole.warnings.push_back(warning_of(lone, whole, dumps));
    return join_at_routers({whole}, lone);
  } catch (const ValueError& error) {
    throw error.at({dumps.back().source});
  }
}

Topology read_infiniband_topology(RowReader& rows, const CableMaker& make_cable,
                                  std::int64_t gpus_per_server) {
  std::vector<InfinibandDump> dumps;
  dumps.push_back(InfinibandDump::read(rows, make_cable, gpus_per_server));
  return join_dumps(std::move(dumps));
}

}  // namespace weft
