#include <algorithm>
#include <numeric>
#include <vector>

#include <fmt/ranges.h>

#include "random_draft.hpp"

namespace weft {
namespace {

/// Chooses the members of a group, and returns their number.
int add_members(RandomDraft& draft, const std::string& table) {
  if (draft.chance(0.4)) return draft.hosts;
  std::vector<int> hosts(draft.hosts);
  std::iota(hosts.begin(), hosts.end(), 0);
  for (int place = draft.hosts - 1; place > 0; --place)
    std::swap(hosts[place], hosts[draft.between(0, place)]);
  hosts.resize(draft.between(2, draft.hosts));
  draft.write(table + "ranks", fmt::format("[{}]", fmt::join(hosts, ", ")));
  return static_cast<int>(hosts.size());
}

/// Returns the number of messages that the members should receive.
int add_multicast_pattern(RandomDraft& draft, const std::string& table, bool loses_none) {
  draft.set(table + "pattern", "multicast");
  const int members = add_members(draft, table);
  const int senders = draft.set(table + "senders", draft.between(1, std::min(members, 3)));
  const int packets = draft.one_of({1, 8, 40});
  const int bytes = draft.set(table + "size", draft.between(1, packets * draft.mtu_bytes));
  draft.set_microseconds(table + "start", 0, 8);
  draft.may_set(0.15, table + "segments", {2, 7});
  draft.may_set(0.15, table + "inline", {"512B"});
  draft.may_set(0.2, table + "load", {0.3});
  draft.expect_flows(table, senders);
  if (draft.may_set(0.5, table + "verify", {true}) && loses_none)
    draft.min_checked_bytes += Bytes{senders} * (members - 1) * bytes;
  return senders * (members - 1);
}

/// Adds a collective over multicast. The fabric must drop nothing, since the job would stall on a
/// lost datagram.
void add_multicast_job(RandomDraft& draft, const std::string& table) {
  const std::string pattern =
      draft.set(table + "pattern", draft.one_of({"broadcast", "all_gather"}));
  draft.set(table + "algorithm", "multicast");
  if (pattern == "broadcast") add_members(draft, table);
  draft.set(table + "size", draft.between(32, 30 * draft.mtu_bytes));
  draft.may_set(0.3, table + "chunk", {"2KiB", "16KiB"});
  draft.set(table + "verify", true);
  ++draft.min_checked_bytes;
  draft.expected_at_end += fmt::format("\"{}time_ns\" = {{ min = 0 }}\n", table);
}

}  // namespace

void add_random_multicast(RandomDraft& draft) {
  std::vector<std::string> safe{"direct", "single_switch", "leaf_spine", "fat_tree", "rail"};
  // In a mesh or torus, packets in flight can deadlock when a failed link changes the routes.
  if (!draft.mentions(".link = " + draft.inner_link)) safe.insert(safe.end(), {"mesh", "torus"});
  const bool cannot_deadlock = std::any_of(safe.begin(), safe.end(), [&](const auto& name) {
    return draft.mentions("fabric.topology = \"" + name + '"');
  });
  if (draft.is_ultra_ethernet || draft.mentions("fabric.subnets") || !cannot_deadlock ||
      !draft.chance(0.3))
    return;
  const bool loses_none = draft.allowed_drops.empty() && !draft.may_refuse_sends;
  const bool has_job = loses_none && draft.chance(0.5);
  if (has_job) add_multicast_job(draft, "traffic.groupjob.");
  int messages = 0;
  for (int group = draft.between(has_job ? 0 : 1, 2); group > 0; --group)
    messages += add_multicast_pattern(draft, fmt::format("traffic.group{}.", group), loses_none);
  if (loses_none) draft.expected_at_end += "\"multicast.missed\" = 0\n";
  if (has_job) return;
  draft.expected_at_end += fmt::format("\"multicast.received\" = {{ min = {}, max = {} }}\n",
                                       loses_none ? messages : 0, messages);
}

}  // namespace weft
