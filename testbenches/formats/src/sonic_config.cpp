// SONiC's buffer and QoS tables, as switch settings. Weft's ports are alike, so where a file's
// differ, the profile that most of them have is taken.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/base/units.hpp>

#include "sonic_tables.hpp"

namespace weft {
namespace {

const TableCondition kIsEthernet("switch.sonic", {"fabric.protocol", {"roce"}});

const PathParameter kBuffers = declare("switch.sonic.buffers", "none",
                                       "SONiC's buffer JSON, whose lossless pool and profile "
                                       "replace the preset's size, headroom and ingress threshold.")
                                   .or_word("none");

const PathParameter kQos = declare("switch.sonic.qos", "none",
                                   "SONiC's QoS JSON, whose PFC priorities, lossless WRED profile "
                                   "and queue weights replace the preset's.")
                               .or_word("none");

std::int64_t number_in(const SonicRow& fields, const std::string& name, std::int64_t least = 0,
                       std::int64_t most = Bytes{1} << 40) {
  if (!fields.has(name) && least <= 0) return 0;
  const std::string remedy =
      fmt::format("give {} as a whole number from {} to {}", name, least, most);
  try {
    if (const std::int64_t number = parse_integer(fields.read(name));
        number >= least && number <= most)
      return number;
  } catch (const ValueError&) {
    throw ValueError(fmt::format("{} is {}", name, excerpt(fields.read(name))), remedy);
  }
  throw ValueError(name + " is out of range", remedy);
}

const SonicRow& row_of(const SonicTable& table, const std::string& key, const std::string& noun) {
  if (table.count(key) == 0)
    throw ValueError(fmt::format("the {} {} is not defined", noun, excerpt(key)),
                     "add it to the file");
  return table.at(key);
}

/// The values of a field in the rows that have one, and how many have each.
class Votes {
 public:
  void add(const std::string& value) {
    if (!value.empty() && value != "null") ++counts_[value];
  }

  /// "" if there were none.
  std::string winner(const std::string& subject, Import& import) const {
    const auto most =
        std::max_element(counts_.begin(), counts_.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    if (counts_.size() > 1)
      import.notes.push_back(fmt::format("its ports differ in {}; all are given the commonest, {}",
                                         subject, excerpt(most->first)));
    return counts_.empty() ? "" : most->first;
  }

 private:
  std::map<std::string, int> counts_;
};

/// True for "ethernet0|3-4" and 3.
bool covers(const std::string& key, std::int64_t priority) {
  const std::vector<std::string> ends = split(split(key, '|').back(), '-');
  return parse_integer(ends.front()) <= priority && priority <= parse_integer(ends.back());
}

void import_pool(const SonicTable& pools, const SonicRow& pool, Import& import) {
  Bytes memory = 0;
  // Copies are read, so that the other pools are still named as not used.
  for (const auto& entry : pools)
    memory = std::max<Bytes>(memory, number_in(SonicRow(entry.second), "size"));
  const Bytes size = number_in(pool, "size");
  const Bytes headroom = number_in(pool, "xoff");
  if (headroom > 0) import.values["switch.pfc.shared_headroom"] = fmt::to_string(headroom);
  if (size == 0) {
    import.notes.emplace_back("its lossless pool has no size, so switch.buffer.size stands");
    return;
  }
  // Vendors differ. The largest pool is the whole memory, and shows whether both fit in it.
  const bool is_apart = size + headroom <= memory;
  import.values["switch.buffer.size"] = fmt::to_string(size + (is_apart ? headroom : 0));
  if (headroom > 0) {
    import.notes.push_back(fmt::format(
        "its lossless pool's size is taken to {} its xoff; switch.buffer.size overrides that",
        is_apart ? "leave out" : "include"));
  }
}

void import_profile(const SonicRow& profile, Import& import) {
  if (profile.has("static_th")) {
    import.values["switch.buffer.alpha"] = "none";
    import.values["switch.buffer.ingress_limit"] = fmt::to_string(number_in(profile, "static_th"));
  } else if (profile.has("dynamic_th")) {
    import.values["switch.buffer.alpha"] =
        fmt::format("{}", std::ldexp(1, static_cast<int>(number_in(profile, "dynamic_th", -8, 7))));
  }
  if (profile.has("xon_offset"))
    import.values["switch.pfc.xon_offset"] = fmt::to_string(number_in(profile, "xon_offset"));
  if (!profile.has("xoff")) {
    import.notes.emplace_back(
        "it has no lossless profile with an xoff, so switch.pfc.headroom stands, and the "
        "thresholds of its priority groups' profiles are not used");
    return;
  }
  const Bytes headroom = number_in(profile, "xoff");
  const bool is_private = import.values.count("switch.pfc.shared_headroom") == 0;
  import.values["switch.pfc.headroom"] = fmt::to_string(headroom);
  import.values["switch.buffer.reserved"] =
      fmt::to_string(std::max<Bytes>(0, number_in(profile, "size") - (is_private ? headroom : 0)));
}

/// For a file whose lossless profiles SONiC computes at run time.
SonicRow default_profile(SonicFile& file) {
  SonicRow profile;
  profile.set("pool", "ingress_lossless_pool");
  for (const auto& entry : file.table("DEFAULT_LOSSLESS_BUFFER_PARAMETER"))
    profile.set("dynamic_th", entry.second.read("default_dynamic_th"));
  return profile;
}

void note_unused(const SonicFile& file, const PathParameter& other,
                 const std::vector<std::string>& tables_of_other, Import& import) {
  const std::vector<std::string> notes = file.name_unused(other.declaration().key, tables_of_other);
  import.notes.insert(import.notes.end(), notes.begin(), notes.end());
}

const Importers::Shipped kReadBuffers(kBuffers.declaration().key, [](const std::string& path) {
  SonicFile file(path);
  const SonicTable& pools = file.table("BUFFER_POOL");
  const SonicTable& profiles = file.table("BUFFER_PROFILE");
  if (pools.empty())
    throw ValueError("it has no BUFFER_POOL", "give a QoS file to switch.sonic.qos");
  Import import;
  Votes lossless;
  for (const auto& entry : file.table("BUFFER_PG")) {
    const std::string name = entry.second.read("profile");
    if (!name.empty() && name != "null" && row_of(profiles, name, "profile").has("xoff"))
      lossless.add(name);
  }
  const std::string name = lossless.winner("their lossless profile", import);
  const SonicRow fallback = name.empty() ? default_profile(file) : SonicRow();
  const SonicRow& profile = name.empty() ? fallback : profiles.at(name);
  import_pool(pools, row_of(pools, profile.read("pool"), "pool"), import);
  import_profile(profile, import);
  note_unused(file, kQos, {"PORT_QOS_MAP", "QUEUE", "SCHEDULER", "WRED_PROFILE"}, import);
  return import;
});

constexpr std::array kEcnModes{"ecn_none",         "ecn_green",     "ecn_yellow",     "ecn_red",
                               "ecn_green_yellow", "ecn_green_red", "ecn_yellow_red", "ecn_all"};

void import_wred(const SonicRow& profile, Import& import) {
  const std::string colours = profile.read("ecn");
  if (!colours.empty() && std::find(kEcnModes.begin(), kEcnModes.end(), colours) == kEcnModes.end())
    throw ValueError("ecn is " + excerpt(colours),
                     fmt::format("use one of {}", fmt::join(kEcnModes, ", ")));
  const bool marks = (colours == "ecn_all" || starts_with(colours, "ecn_green")) &&
                     profile.read("wred_green_enable") != "false";
  import.values["switch.ecn.enabled"] = marks ? "true" : "false";
  if (!marks) {
    import.notes.emplace_back("its lossless queues do not mark green packets, so ECN is off");
    return;
  }
  import.notes.emplace_back("every queue marks as its lossless ones do for green packets");
  if (!profile.has("green_min_threshold"))
    throw ValueError("its WRED profile has no green_min_threshold",
                     "add it, or correct its spelling");
  if (!profile.has("green_drop_probability"))
    import.notes.emplace_back("its WRED profile has no green_drop_probability, so that is 100%");
  import.values["switch.ecn.kmin"] = fmt::to_string(number_in(profile, "green_min_threshold"));
  import.values["switch.ecn.kmax"] = fmt::to_string(number_in(profile, "green_max_threshold", 1));
  const std::int64_t percent = profile.has("green_drop_probability")
                                   ? number_in(profile, "green_drop_probability", 0, 100)
                                   : 100;
  import.values["switch.ecn.pmax"] = fmt::format("{}", ratio(percent, 100));
}

void import_schedulers(const SonicTable& queues, const SonicTable& schedulers, Import& import) {
  std::vector<std::int64_t> weights(8, 1);
  std::vector<std::int64_t> strict;
  for (std::int64_t priority = 0; priority < 8; ++priority) {
    Votes votes;
    for (const auto& [key, queue] : queues)
      votes.add(covers(key, priority) ? queue.read("scheduler") : "");
    const std::string name = votes.winner(fmt::format("queue {}'s scheduler", priority), import);
    if (name.empty()) continue;
    const SonicRow& scheduler = row_of(schedulers, name, "scheduler");
    if (scheduler.read("type") == "strict") strict.push_back(priority);
    weights[priority] = std::max<std::int64_t>(1, number_in(scheduler, "weight", 0, 1000));
  }
  import.values["link.qos.weights"] = fmt::format("[{}]", fmt::join(weights, ", "));
  import.values["link.qos.strict"] = fmt::format("[{}]", fmt::join(strict, ", "));
}

const Importers::Shipped kReadQos(kQos.declaration().key, [](const std::string& path) {
  SonicFile file(path);
  const SonicTable& queues = file.table("QUEUE");
  const SonicTable& profiles = file.table("WRED_PROFILE");
  Import import;
  Votes enabled;
  std::int64_t lossy_ports = 0;
  for (const auto& [port, fields] : file.table("PORT_QOS_MAP")) {
    enabled.add(fields.read("pfc_enable"));
    lossy_ports += port != "global" && fields.read("pfc_enable").empty() ? 1 : 0;
  }
  const std::string priorities = enabled.winner("pfc_enable", import);
  if (priorities.empty() && profiles.empty())
    throw ValueError("it has no WRED_PROFILE and no pfc_enable",
                     "give a buffer file to switch.sonic.buffers");
  if (!priorities.empty()) import.values["switch.pfc.priorities"] = "[" + priorities + "]";
  if (lossy_ports > 0) {
    import.notes.push_back(fmt::format("PFC is off on {}, but here all have switch.pfc.priorities",
                                       counted(lossy_ports, "port")));
  }

  Votes wred;
  for (const std::string& priority : split(priorities.empty() ? "3" : priorities, ',')) {
    for (const auto& [key, queue] : queues)
      wred.add(covers(key, parse_integer(trim(priority))) ? queue.read("wred_profile") : "");
  }
  if (queues.empty() && profiles.size() > 1)
    throw ValueError("it has several WRED profiles and no QUEUE table",
                     "keep one, or add the table");
  if (queues.empty() && !profiles.empty()) wred.add(profiles.begin()->first);
  const std::string name = wred.winner("their lossless WRED profiles", import);
  const SonicRow no_profile;
  if (!profiles.empty())
    import_wred(name.empty() ? no_profile : row_of(profiles, name, "WRED profile"), import);
  if (const SonicTable& schedulers = file.table("SCHEDULER"); !schedulers.empty())
    import_schedulers(queues, schedulers, import);
  note_unused(file, kBuffers,
              {"BUFFER_POOL", "BUFFER_PROFILE", "BUFFER_PG", "DEFAULT_LOSSLESS_BUFFER_PARAMETER"},
              import);
  return import;
});

}  // namespace
}  // namespace weft
