// Imports SONiC's buffer tables as settings: the profiles of priority groups, queues and ports.

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/formats/detail/pg_profile.hpp>
#include <weft/link/link_config.hpp>

#include "class_import.hpp"
#include "pools.hpp"
#include "votes.hpp"

namespace weft {
namespace {

const PathParameter kBuffers =
    declare(kSonicBuffersKey, "none",
            "SONiC's buffer JSON, whose pools and profiles replace the preset's.")
        .or_word("none");

const PathParameter kPgProfiles =
    declare("switch.sonic.pg_profiles", "none",
            "SONiC's pg_profile_lookup.ini. A port that has no lossless profile in the buffer file "
            "gets the row for its speed and cable length.")
        .or_word("none")
        .unless(kSonicBuffersKey, {"none"});

/// The priority groups that are lossless by default in SONiC.
const std::vector<std::int64_t> kUsualLossless{3, 4};

void add_threshold(ClassValues& values, const SonicRow& profile, const std::string& alpha_key,
                   const std::string& limit_key) {
  if (profile.has("static_th")) {
    values[alpha_key] = "none";
    values[limit_key] = fmt::to_string(
        std::max<std::int64_t>(profile.number("static_th"), limit_key == "egress_limit" ? 1 : 0));
  } else if (profile.has("dynamic_th")) {
    values[alpha_key] =
        fmt::format("{}", std::ldexp(1, static_cast<int>(profile.number("dynamic_th", -8, 7))));
    values[limit_key] = "none";
  }
}

class BufferImport {
 public:
  BufferImport(const std::string& path, const Settings& settings)
      : settings_(settings), file_(path), sonic_(file_, kSonicBuffersKey, settings) {
    if (file_.table("BUFFER_POOL").empty())
      throw ValueError("it has no BUFFER_POOL", "give a QoS file to switch.sonic.qos");
  }

  Import run() {
    Profiles groups = profiles_of("BUFFER_PG", sonic_.group_of);
    const Profiles queues = profiles_of("BUFFER_QUEUE", sonic_.queue_of);
    const LaneMask lossless = find_lossless(groups);
    look_up_missing(groups, lossless);
    import_pools(groups, queues, lossless);
    import_groups(groups, lossless);
    import_port_reserve(import_queues(queues));
    note_unused(file_, kSonicQosKey,
                {"PORT_QOS_MAP", "QUEUE", "SCHEDULER", "WRED_PROFILE", "DSCP_TO_TC_MAP",
                 "TC_TO_QUEUE_MAP", "TC_TO_PRIORITY_GROUP_MAP", "MAP_PFC_PRIORITY_TO_QUEUE"},
                import_);
    return import_;
  }

 private:
  using Profiles = ByPriorityAndPort<const SonicRow*>;

  const SonicRow& profile_named(const std::string& name) {
    return row_of(file_.table("BUFFER_PROFILE"), name, "profile");
  }

  Profiles profiles_of(const std::string& table, const SonicSwitch::ClassMap& map) {
    const Profiles rows = sonic_.rows_of(file_.table(table), map);
    Profiles profiles;
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      for (const auto& [port, row] : rows[priority]) {
        const std::string name = row->read("profile");
        if (!name.empty() && name != "null") profiles[priority][port] = &profile_named(name);
      }
    }
    return profiles;
  }

  /// Unless the QoS file or the scenario lists the lossless priorities, they are those that have a
  /// profile with an xoff.
  LaneMask find_lossless(const Profiles& groups) {
    if (!sonic_.lossless.empty()) return lane_mask(sonic_.lossless);
    std::vector<std::int64_t> found;
    for (const int priority : {3, 4, 5, 6, 7, 2, 1, 0}) {  // traffic uses the first
      if (std::any_of(groups[priority].begin(), groups[priority].end(),
                      [](const auto& entry) { return entry.second->has("xoff"); }))
        found.push_back(priority);
    }
    if (found.empty() && settings_.find(kPgProfiles)) found = kUsualLossless;
    if (!found.empty())
      import_.values["switch.pfc.priorities"] = fmt::format("[{}]", fmt::join(found, ", "));
    return lane_mask(found.empty() ? kUsualLossless : found);
  }

  /// Gives each port that lacks a lossless profile the one from pg_profile_lookup.ini, as SONiC
  /// does at run time. A port with no speed in the file has the scenario's link rate.
  void look_up_missing(Profiles& groups, LaneMask lossless) {
    const auto path = settings_.find(kPgProfiles);
    if (!path) return;
    const std::vector<PgProfile> rows = read_pg_profiles(*path, {kPgProfiles.declaration().key});
    const SonicTable& cables = file_.table("CABLE_LENGTH");
    const SonicTable& ports = file_.table("PORT");
    for (const auto& [name, lengths] : cables) {
      for (const std::string& port : sonic_.port_names()) {
        if (!lengths.has(port)) continue;
        const double metres = parse_metres(lengths.read(port));
        const BitsPerSecond rate =
            ports.count(port) != 0 && ports.at(port).has("speed")
                ? ports.at(port).number("speed", 1, kFastestRate / kMbps) * kMbps
                : Cable::from(settings_).rate;
        for (LaneMask rest = metres > 0 ? lossless : 0; rest != 0; rest = without_lowest(rest)) {
          const SonicRow*& profile = groups[lowest_lane(rest)][sonic_.ports_in(port).front()];
          if (profile == nullptr) profile = &looked_up(rows, rate, metres, port);
        }
      }
    }
    if (looked_up_.empty())
      import_.notes.emplace_back(
          "no port has both a cable length and no lossless profile, so switch.sonic.pg_profiles is "
          "not used");
  }

  const SonicRow& looked_up(const std::vector<PgProfile>& rows, BitsPerSecond rate, double metres,
                            const std::string& port) {
    const auto row = std::find_if(rows.begin(), rows.end(), [&](const PgProfile& each) {
      return each.rate == rate && each.metres == metres;
    });
    if (row == rows.end()) {
      throw ValueError(fmt::format("switch.sonic.pg_profiles has no row for {} at {} and {} m",
                                   excerpt(port), format_rate(static_cast<double>(rate)), metres),
                       "add the row, or set link.rate or the port's speed");
    }
    SonicRow& profile = looked_up_[&*row - rows.data()];
    profile.set("size", fmt::to_string(row->size_bytes));
    profile.set("xoff", fmt::to_string(row->xoff_bytes));
    profile.set(row->threshold > 7 ? "static_th" : "dynamic_th", fmt::to_string(row->threshold));
    if (row->xon_offset_bytes > 0) profile.set("xon_offset", fmt::to_string(row->xon_offset_bytes));
    return profile;
  }

  static std::string commonest_pool(const Profiles& profiles, LaneMask priorities) {
    Votes<std::string> votes;
    for (; priorities != 0; priorities = without_lowest(priorities)) {
      for (const auto& entry : profiles[lowest_lane(priorities)]) {
        if (entry.second->has("pool")) votes.add(entry.second->read("pool"));
      }
    }
    return votes.winner().value_or("");
  }

  void import_pools(const Profiles& groups, const Profiles& queues, LaneMask lossless) {
    SonicPools pools{commonest_pool(groups, lossless)};
    if (pools.lossless.empty() && file_.table("BUFFER_POOL").count("ingress_lossless_pool") == 0)
      pools.lossless = commonest_pool(groups, first_lanes(kEthernetPriorities));
    if (pools.lossless.empty()) pools.lossless = "ingress_lossless_pool";
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      pools.ingress[priority] = commonest_pool(groups, lane_bit(priority));
      pools.egress[priority] = commonest_pool(queues, lane_bit(priority));
      for (const auto& entry : queues[priority]) {
        if (entry.second->has("dynamic_th") && has_lane(lossless, priority))
          pools.lossless_with_alpha |= lane_bit(priority);
      }
    }
    pools.import_from(file_.table("BUFFER_POOL"), import_);
  }

  /// Returns a priority group's keys. Without shared headroom, a lossless profile's size includes
  /// both its reserve and its xoff.
  ClassValues group_values(const SonicRow& profile) const {
    ClassValues values;
    add_threshold(values, profile, "alpha", "ingress_limit");
    const Bytes headroom = profile.number("xoff");
    const bool is_private = import_.values.count("switch.pfc.shared_headroom") == 0;
    values["reserved"] =
        fmt::to_string(std::max<Bytes>(0, profile.number("size") - (is_private ? headroom : 0)));
    if (profile.has("xoff")) values["headroom"] = fmt::to_string(headroom);
    if (profile.has("xon_offset"))
      values["xon_offset"] = fmt::to_string(profile.number("xon_offset"));
    return values;
  }

  void import_groups(const Profiles& groups, LaneMask lossless) {
    ClassImport classes(import_, "group");
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      for (const auto& [port, profile] : groups[priority])
        classes.add(priority, port, group_values(*profile));
    }
    ClassValues general = classes.commonest_of(lossless);
    if (general.count("headroom") == 0) {
      import_.notes.emplace_back(
          "it has no lossless profile with an xoff, so switch.pfc.headroom stands; "
          "switch.sonic.pg_profiles can give SONiC's");
      for (const auto& entry : file_.table("DEFAULT_LOSSLESS_BUFFER_PARAMETER")) {
        SonicRow profile;
        profile.set("dynamic_th", entry.second.read("default_dynamic_th"));
        add_threshold(general, profile, "alpha", "ingress_limit");
      }
    }
    classes.write_general(general);
    // All of a lossy priority's keys are written, so that they do not depend on the buffer policy.
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority)
      classes.write_class(priority,
                          has_lane(lossless, priority) ? general : ClassValues{{"reserved", "0"}});
  }

  /// Imports the queues' profiles. Returns the total that the queues of a typical port reserve.
  Bytes import_queues(const Profiles& queues) {
    ClassImport classes(import_, "queue");
    Bytes reserved = 0;
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      for (const auto& [port, profile] : queues[priority]) {
        ClassValues values{{"queue_reserved", fmt::to_string(profile->number("size"))}};
        add_threshold(values, *profile, "egress_alpha", "egress_limit");
        classes.add(priority, port, values);
      }
      classes.write_class(priority, {{"queue_reserved", "0"}, {"egress_limit", "none"}});
      if (!queues[priority].empty() && sonic_.first_sharer(sonic_.queue_of, priority) == priority)
        reserved += parse_size(classes.commonest(priority).at("queue_reserved"));
    }
    return reserved;
  }

  /// Sets the reserve of a port. A preset's value includes the reserves of the port's queues, so
  /// the file's queue reserves are subtracted from it.
  void import_port_reserve(Bytes queues_bytes) {
    const std::string key = "switch.buffer.port_reserved";
    Bytes bytes = std::max<Bytes>(
        0, parse_size(settings_.text(key)) -
               queues_bytes * parse_integer(settings_.text("switch.buffer.slices")));
    Bytes listed_bytes = 0;
    for (const char* table :
         {"BUFFER_PORT_INGRESS_PROFILE_LIST", "BUFFER_PORT_EGRESS_PROFILE_LIST"}) {
      Votes<std::string> lists;
      for (const auto& entry : file_.table(table)) lists.add(entry.second.read("profile_list"));
      if (!lists.winner() || lists.winner()->empty()) continue;
      for (const std::string& name : split(*lists.winner(), ','))
        listed_bytes += profile_named(std::string(trim(name))).number("size");
      import_.notes.push_back(
          fmt::format("of its {}, only the sizes of the commonest list are used", table));
    }
    bytes = std::max(bytes, listed_bytes);
    if (queues_bytes + listed_bytes > 0) import_.values[key] = fmt::to_string(bytes);
  }

  const Settings& settings_;
  SonicFile file_;
  SonicSwitch sonic_;
  std::map<std::ptrdiff_t, SonicRow> looked_up_;  ///< by row of pg_profile_lookup.ini
  Import import_;
};

const DependentImporters::Shipped kReadBuffers(
    kSonicBuffersKey,
    [](const std::string& path, const Settings& settings) {
      return BufferImport(path, settings).run();
    },
    {{kSonicQosKey, "switch.sonic.pg_profiles", "switch.pfc.priorities", "link.rate",
      "switch.preset", "switch.buffer.slices"}});

}  // namespace
}  // namespace weft
