#include "pkeys.hpp"

#include <map>
#include <numeric>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/wire/pkey_tables.hpp>

namespace weft {
namespace {

Condition fabric_has_pkeys() {
  return fabric_has_virtual_lanes().because(
      "Ethernet's links and adapters have no P_Key partitions");
}

const IntegerParameter kPartitionKey =
    declare("pkey.*.key", "auto",
            "The P_Key of an InfiniBand partition. Its top bit is ignored. 0x7fff is the default "
            "partition, of which every host is at least a limited member. `auto` is the lowest "
            "unused key.")
        .between("1", "65535")
        .or_word("auto")
        .when(fabric_has_pkeys());

Declaration members_key(const std::string& name, const std::string& description) {
  return declare("pkey.*." + name, "none", description)
      .between("0", "262143")
      .one_of({"all", "none"})
      .when(fabric_has_pkeys());
}

const IntegerListParameter kFullMembers =
    members_key("full", "The hosts that are full members, and so may talk to any member.");
const IntegerListParameter kLimitedMembers =
    members_key("limited",
                "The hosts that are limited members, and so may talk only to full members. A host "
                "that is also listed in `full` is a full member.");

const TextParameter kPkeyOfTraffic =
    declare("traffic.*.pkey", "auto",
            "The name of the `pkey` table in whose partition this traffic is sent. `auto` is the "
            "sender's first partition in which it may talk to the receiver. If there is none, it "
            "is the sender's first partition.")
        .or_word("auto")
        .when(fabric_has_pkeys());

const FlagParameter kEnforcesPkeys = declare("switch.enforces_pkeys", "false",
                                             "Whether a switch drops a packet for one of its own "
                                             "hosts if that host would refuse the packet's P_Key.")
                                         .when(fabric_has_pkeys());

/// Returns the P_Key of each table, by the table's name.
std::map<std::string, Pkey> read_partitions(const Settings& settings, const Names& names) {
  std::map<Pkey, std::string> names_by_key;
  for (const std::string& name : names) {
    const auto given = settings.find(kPartitionKey, {name});
    if (!given) continue;
    const auto key = static_cast<Pkey>(*given & ~kFullMember);
    if (key == PkeyTables::kInvalid)
      throw settings.error(kPartitionKey, {"0x8000 is an invalid key", "use 1 to 0x7fff"}, {name});
    if (const auto [other, is_new] = names_by_key.emplace(key, name); !is_new) {
      throw settings.error(kPartitionKey,
                           {fmt::format("pkey.{} is partition {:#06x} too", other->second, key),
                            "give each table its own key"},
                           {name});
    }
  }
  Pkey next = 1;
  for (const std::string& name : names) {
    if (settings.find(kPartitionKey, {name})) continue;
    while (!names_by_key.emplace(next, name).second) ++next;
  }
  std::map<std::string, Pkey> partitions;
  for (const auto& [key, name] : names_by_key) partitions[name] = key;
  return partitions;
}

/// Adds the hosts that one key lists to a partition. Returns true if the key lists any.
bool add_members(const Settings& settings, const IntegerListParameter& members,
                 const std::string& name, Pkey entry, const Topology& topology,
                 PkeyTables& tables) {
  auto hosts = settings.find(members, {name}).value_or(std::vector<std::int64_t>());
  if (settings.text(members, {name}) == "all") {
    hosts.resize(topology.host_count());
    std::iota(hosts.begin(), hosts.end(), 0);
  }
  try {
    for (const std::int64_t host : hosts) {
      topology.check_host(host);
      tables.add(static_cast<HostId>(host), entry);
    }
  } catch (const ValueError& error) {
    throw settings.error(members, error, {name});
  }
  return !hosts.empty();
}

void name_traffic(const Settings& settings, const Names& names,
                  const std::map<std::string, Pkey>& partitions, FabricPlan& plan) {
  for (const std::string& traffic : settings.names_in("traffic")) {
    std::optional<Pkey>& partition = plan.pkey_of_source.emplace_back();
    const std::optional<std::string> name = settings.find(kPkeyOfTraffic, {traffic});
    if (!name) continue;
    if (partitions.count(*name) == 0) {
      throw settings.error(kPkeyOfTraffic,
                           {"there is no pkey table named " + excerpt(*name),
                            names.empty() ? "add one" : "use " + list_alternatives(names)},
                           {traffic});
    }
    partition = partitions.at(*name);
  }
}

}  // namespace

void plan_pkeys(const Settings& settings, FabricPlan& plan) {
  if (!plan.link.framing.is_infiniband()) return;
  const Names names = settings.names_in("pkey");
  const std::map<std::string, Pkey> partitions = read_partitions(settings, names);
  name_traffic(settings, names, partitions, plan);
  if (names.empty()) {
    if (settings.holds_anywhere({"switch.enforces_pkeys", {"true"}}))
      plan.findings.push_back({"warning", "switch.enforces_pkeys",
                               "switch.enforces_pkeys has no effect: there is no pkey table"});
    return;
  }
  const HostId hosts = plan.topology.host_count();
  const auto tables = std::make_shared<PkeyTables>(hosts);
  for (const std::string& name : names) {
    const Pkey key = partitions.at(name);
    add_members(settings, kLimitedMembers, name, key, plan.topology, *tables);
    if (add_members(settings, kFullMembers, name, key | kFullMember, plan.topology, *tables))
      continue;
    plan.findings.push_back({"warning", "pkey." + name,
                             "this partition has no full member, so no packet in it arrives"});
  }
  for (HostId host = 0; host < hosts; ++host) {
    if (plan.model_of(host).follows_config) continue;
    throw settings.error("pkey." + names.front(),
                         {"the model of " + plan.topology.node(host).name + " has no P_Keys",
                          "use Weft's own adapter, or remove the pkey tables"});
  }
  for (std::size_t kind = 0; kind < plan.hca_configs.size(); ++kind) {
    plan.hca_configs[kind].pkeys = tables;
    if (settings.with_overrides(plan.overrides_of_kind[kind]).get(kEnforcesPkeys))
      plan.switch_configs[kind].pkeys = tables;
  }
}

}  // namespace weft
