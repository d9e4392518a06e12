#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/text.hpp>
#include <weft/traffic/detail/execution_trace.hpp>

namespace weft {
namespace {

constexpr Limit kGroupEntries{"the trace", 2'000'000, "ranks in the lists of its groups",
                              "leave out the groups that it does not use"};

}  // namespace

ProcessGroups::ProcessGroups(Rank ranks) : all_(ranks), groups_(1) {
  std::iota(all_.begin(), all_.end(), 0);
}

void ProcessGroups::define(const std::string& name, std::vector<Rank> ranks) {
  if (ranks == all_) ranks.clear();
  Named& named = names_[name];
  const auto conflict = [&] {
    return ValueError("the group " + excerpt(name) + " is defined twice, with different ranks",
                      "make its lists the same, or rename one");
  };
  if (ranks.empty() ? !named.memberships.empty() : named.of_all.has_value()) throw conflict();
  if (ranks.empty()) {
    if (named.of_all) return;
    kGroupEntries.check(++entries_);
    named.of_all = name.empty() || name == "0" ? 0 : groups_.size();
    groups_.emplace_back();
    return;
  }
  const auto known = named.memberships.find(ranks.front());
  if (known != named.memberships.end() && groups_[known->second.group] == ranks) return;
  kGroupEntries.check(entries_ += static_cast<std::int64_t>(ranks.size()));
  for (std::size_t member = 0; member < ranks.size(); ++member) {
    const auto [entry, is_new] = named.memberships.try_emplace(
        ranks[member], Membership{groups_.size(), static_cast<Rank>(member)});
    if (is_new) continue;
    if (entry->second.group != groups_.size()) throw conflict();
    throw ValueError(fmt::format("the group {} lists rank {} twice", excerpt(name), ranks[member]),
                     "list each rank once");
  }
  groups_.push_back(std::move(ranks));
}

ProcessGroups::Membership ProcessGroups::membership_of(const std::string& name, Rank rank) const {
  const auto named = names_.find(name);
  if (named == names_.end()) {
    if (name.empty() || name == "0") return {0, rank};
    throw ValueError("its group " + excerpt(name) + " is not defined",
                     "name a JSON file that lists its ranks, with the key groups");
  }
  if (named->second.of_all) return {*named->second.of_all, rank};
  const auto membership = named->second.memberships.find(rank);
  if (membership != named->second.memberships.end()) return membership->second;
  throw ValueError(fmt::format("rank {} is not in its group {}", rank, excerpt(name)),
                   "add the rank to the group, or give that rank a trace of its own");
}

const std::vector<Rank>& ProcessGroups::ranks_of(std::size_t group) const {
  return groups_[group].empty() ? all_ : groups_[group];
}

std::string ExecutionTrace::label_of(const TraceNode& node) const {
  return fmt::format("node {} ({})", node.id, excerpt(names[node.name]));
}

TimelineSlice ExecutionTrace::slice_of(const TraceNode& node) const {
  constexpr std::array kKindNames{"CPU",        "compute",        "send",   "receive", "all_reduce",
                                  "reduce",     "all_gather",     "gather", "scatter", "broadcast",
                                  "all_to_all", "reduce_scatter", "barrier"};
  static_assert(kKindNames.size() == static_cast<std::size_t>(TraceNode::Kind::kBarrier) + 1);
  const char* kind = kKindNames[static_cast<std::size_t>(node.kind)];
  TimelineSlice slice{node.computes() ? kind : "communication",
                      names[node.name].empty() ? kind : names[node.name],
                      {{"node", static_cast<std::int64_t>(node.id)}}};
  if (node.computes()) return slice;
  slice.details.emplace_back("kind", kind);
  slice.details.emplace_back("bytes", count_of(node.bytes));
  if (node.is_collective()) {
    slice.details.emplace_back("group", group_names[node.group]);
  } else {
    slice.details.emplace_back("peer", node.peer);
    slice.details.emplace_back("tag", node.tag);
  }
  return slice;
}

InputError ExecutionTrace::error(const TraceGraph& graph, TraceNode::Index node,
                                 const ValueError& cause) const {
  return cause.at({graph.file}, label_of(graph.nodes[node]));
}

}  // namespace weft
