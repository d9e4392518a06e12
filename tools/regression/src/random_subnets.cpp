#include <algorithm>
#include <vector>

#include "random_draft.hpp"

namespace weft {
namespace {

bool mentions_any(const RandomDraft& draft, std::initializer_list<const char*> words) {
  return std::any_of(words.begin(), words.end(), [&](auto* word) { return draft.mentions(word); });
}

/// Returns the number of packets in the flow.
int add_pkey_flow(RandomDraft& draft, const std::string& table, int source, int destination) {
  const int packets = draft.between(1, 5);
  draft.set(table + "pattern", "flows");
  draft.set(table + "pkey", "store");
  draft.write(table + "flows", fmt::format("[{{ src = {}, dst = {}, size = {} }}]", source,
                                           destination, packets * draft.mtu_bytes));
  draft.expect_flows(table, 1);
  return packets;
}

}  // namespace

void add_random_subnets(RandomDraft& draft) {
  const bool is_tree = mentions_any(draft, {"\"leaf_spine\"", "\"fat_tree\"", "\"rail\""});
  if (!draft.is_infiniband || draft.has_planes || draft.hosts > 12 ||
      !(is_tree || draft.mentions("\"single_switch\"")) || !draft.chance(0.3))
    return;
  draft.hosts *= draft.set("fabric.subnets", draft.between(2, 3));
  draft.may_set(0.5, "fabric.router_latency", {"0ns", "333ns", "2us"});
  if (draft.may_set(0.25, "override.routers.link.rate", {"50Gbps", "800Gbps"}))
    draft.set("override.routers.match", draft.one_of({"router0", "router*"}));
  // With fewer routers than top switches, the routes around a dead link can deadlock.
  if (draft.mentions("link_down") || !draft.may_set(0.5, "fabric.routers", {1, 2, 3})) return;
  if (is_tree || !draft.chance(0.5)) return;
  draft.write("fault.router", R"({ kind = "link_down", link = ["switch0", "router0"], )"
                              R"(start = "3us", duration = "30us", reroute_delay = "2us" })");
  draft.allow(
      {DropCause::kLinkDown, DropCause::kLinkLoss, DropCause::kNoRoute, DropCause::kOutOfOrder});
  draft.keeps_order = false;
}

/// All the other traffic uses the P_Key "work". For the P_Key "store", host 0 is the only full
/// member, host 1 is a limited member, and host 2 is either a limited member or not a member.
void add_random_pkeys(RandomDraft& draft) {
  const bool may_reduce =
      mentions_any(draft, {"\"sharp\"", "collnet", "nvls", "algorithm = \"auto"});
  if (!draft.is_infiniband || draft.hosts < 3 || may_reduce || !draft.chance(0.3)) return;
  draft.set("pkey.work.full", "all");
  draft.may_set(0.4, "pkey.work.key", {0x7FFF, 0x8123});
  draft.write("pkey.store.full", "[0]");
  draft.write("pkey.store.limited", draft.one_of({"[1]", "[1, 2]", "\"all\""}));
  draft.may_set(0.4, "switch.enforces_pkeys", {true});

  const bool is_outward = draft.chance(0.5);
  add_pkey_flow(draft, "traffic.served.", is_outward ? 0 : 1, is_outward ? 1 : 0);
  draft.set("traffic.served.op", draft.one_of({"write", "send", "read"}));
  draft.set("traffic.served.verify", true);

  const int source = draft.between(1, 2);
  const int packets = add_pkey_flow(draft, "traffic.barred.", source, 3 - source);
  draft.set("traffic.barred.transport", "uc");
  const bool loses_others = !draft.allowed_drops.empty();
  draft.expected_at_end += fmt::format("\"drops.pkey\" = {{ min = {}, max = {} }}\n",
                                       loses_others ? 0 : packets, packets);
  if (!loses_others && !draft.may_refuse_sends)
    draft.expected_at_end += "\"retransmits.packets\" = 0\n";
  draft.allow({DropCause::kPkey});
}

}  // namespace weft
