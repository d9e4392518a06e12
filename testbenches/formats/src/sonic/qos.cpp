// Imports SONiC's QoS tables as settings: PFC, marking and WRED, schedulers, shapers and class
// maps.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/link_config.hpp>

#include "class_import.hpp"

namespace weft {
namespace {

const PathParameter kQos = declare(kSonicQosKey, "none",
                                   "SONiC's QoS JSON, whose PFC priorities, WRED profiles, "
                                   "schedulers and maps replace the preset's.")
                               .or_word("none");

constexpr std::array kEcnModes{"ecn_none",         "ecn_green",     "ecn_yellow",     "ecn_red",
                               "ecn_green_yellow", "ecn_green_red", "ecn_yellow_red", "ecn_all"};

const ClassValues kNoWred{{"ecn", "false"}, {"wred_kmin", "none"}};

/// Returns the keys for a WRED profile. In Weft all packets are green and ECN-capable, so a profile
/// either marks or drops.
ClassValues wred_values(const SonicRow& profile, Import& import) {
  const std::string colours = profile.read("ecn");
  if (!colours.empty() && std::find(kEcnModes.begin(), kEcnModes.end(), colours) == kEcnModes.end())
    throw ValueError("ecn is " + excerpt(colours),
                     fmt::format("use one of {}", fmt::join(kEcnModes, ", ")));
  const std::string enabled = profile.read("wred_green_enable");
  const bool marks =
      (colours == "ecn_all" || starts_with(colours, "ecn_green")) && enabled != "false";
  ClassValues values = kNoWred;
  if (!marks && enabled != "true") return values;
  if (!profile.has("green_min_threshold"))
    throw ValueError("its WRED profile has no green_min_threshold",
                     "add it, or correct its spelling");
  const bool has_chance = profile.has("green_drop_probability");
  const std::string note = "its WRED profile has no green_drop_probability, so that is 100%";
  if (!has_chance && std::count(import.notes.begin(), import.notes.end(), note) == 0)
    import.notes.push_back(note);
  const std::string prefix = marks ? "" : "wred_";
  values["ecn"] = marks ? "true" : "false";
  values[prefix + "kmin"] = fmt::to_string(profile.number("green_min_threshold"));
  values[prefix + "kmax"] = fmt::to_string(profile.number("green_max_threshold", 1));
  values[prefix + "pmax"] = fmt::format(
      "{}", ratio(has_chance ? profile.number("green_drop_probability", 0, 100) : 100, 100));
  return values;
}

void import_wred(SonicFile& file, const SonicSwitch& sonic, Import& import) {
  const SonicTable& profiles = file.table("WRED_PROFILE");
  const SonicTable& queues = file.table("QUEUE");
  if (profiles.empty()) return;
  if (queues.empty() && profiles.size() > 1)
    throw ValueError("it has several WRED profiles and no QUEUE table",
                     "keep one, or add the table");
  ClassImport classes(import, "wred");
  // The general curve is that of the first lossless priority that marks, or else of any queue.
  std::vector<std::int64_t> order = sonic.lossless;
  order.insert(order.end(), {3, 0, 1, 2, 4, 5, 6, 7});
  std::array<ClassValues, kEthernetPriorities> some_curve;
  const auto rows = sonic.rows_of(queues, sonic.queue_of);
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
    for (const auto& [port, row] : rows[priority]) {
      const std::string name = row->read("wred_profile");
      const ClassValues values = name.empty() || name == "null"
                                     ? kNoWred
                                     : wred_values(row_of(profiles, name, "WRED profile"), import);
      classes.add(priority, port, values);
      if (values.count("kmin") != 0) some_curve[priority] = values;
    }
    classes.add_default(priority,
                        queues.empty() ? wred_values(profiles.begin()->second, import) : kNoWred);
    if (const ClassValues usual = classes.commonest(priority); usual.count("kmin") != 0)
      some_curve[priority] = usual;
  }
  const auto marking = std::find_if(order.begin(), order.end(), [&](std::int64_t priority) {
    return !some_curve[priority].empty();
  });
  const ClassValues general = marking == order.end() ? kNoWred : some_curve[*marking];
  if (marking == order.end()) {
    import.notes.emplace_back("none of its queues marks green packets, so ECN is off");
  } else if (classes.commonest(static_cast<Lane>(order.front())).count("kmin") == 0) {
    import.notes.push_back(
        fmt::format("its queues of priority {} do not mark green packets", order.front()));
  }
  classes.write_general(general);
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority)
    classes.write_class(priority, general);
}

/// Adds a shaper's rate. SONiC gives it in bytes or packets per second, and 0 means no limit.
void add_rate(ClassValues& values, const SonicRow& scheduler, const std::string& field,
              const std::string& bound) {
  const std::string meter = scheduler.read("meter_type");
  if (!meter.empty() && meter != "bytes" && meter != "packets")
    throw ValueError("meter_type is " + excerpt(meter), R"(use "bytes" or "packets")");
  const std::int64_t rate = scheduler.number(field, 0, kFastestRate / 8);
  if (rate > 0 && meter == "packets") {
    values[bound + "_packet_rate"] = fmt::to_string(rate);
  } else {
    values[bound + "_rate"] = rate == 0 ? "none" : fmt::format("{}bps", 8 * rate);
  }
}

/// Adds a shaper's burst. A burst in packets is left unread, since Weft's bursts are in bytes.
void add_burst(ClassValues& values, const SonicRow& scheduler, const std::string& key) {
  if (scheduler.read("meter_type") == "packets") return;
  const std::int64_t bytes =
      scheduler.number(scheduler.number("pir") > 0 ? "pbs" : "cbs", 0, std::int64_t{1} << 30);
  if (bytes > 0) values[key] = fmt::to_string(bytes);
}

ClassValues scheduler_values(const SonicRow& scheduler, Lane queue) {
  const int level =
      scheduler.read("type") == "strict" ? std::min<int>(queue + 1, kEthernetPriorities) : 0;
  ClassValues values{
      {"level", fmt::to_string(level)},
      {"weight", fmt::to_string(std::max<std::int64_t>(1, scheduler.number("weight", 0, 1000)))}};
  add_rate(values, scheduler, "cir", "min");
  add_rate(values, scheduler, "pir", "max");
  add_burst(values, scheduler, "burst");
  return values;
}

/// The most common weights and strict queues go into `link.qos`, so they apply to the hosts too.
void import_schedulers(SonicFile& file, const SonicSwitch& sonic, Import& import) {
  const SonicTable& schedulers = file.table("SCHEDULER");
  if (schedulers.empty()) return;
  ClassImport classes(import, "scheduler");
  std::vector<std::string> weights;
  std::vector<int> strict;
  const auto rows = sonic.rows_of(file.table("QUEUE"), sonic.queue_of);
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
    const SonicRow none;
    for (const auto& [port, row] : rows[priority]) {
      const std::string name = row->read("scheduler");
      classes.add(priority, port,
                  scheduler_values(
                      name.empty() || name == "null" ? none : row_of(schedulers, name, "scheduler"),
                      sonic.queue_of[priority]));
    }
    ClassValues implied = scheduler_values(none, priority);
    classes.add_default(priority, implied);
    const ClassValues usual = classes.commonest(priority);
    const bool is_capped = usual.count("max_rate") == 0 || usual.at("max_rate") != "none";
    if (is_capped && rows[priority].size() < sonic.port_names().size()) {
      import.notes.push_back(fmt::format(
          "its QUEUE table omits some ports' queue {}, so they take the commonest shaper",
          sonic.queue_of[priority]));
    }
    weights.push_back(implied["weight"] = usual.at("weight"));
    if (usual.at("level") != "0") {
      strict.push_back(priority);
      implied["level"] = fmt::to_string(priority + 1);
    }
    classes.write_class(priority, implied);
  }
  import.values["link.qos.weights"] = fmt::format("[{}]", fmt::join(weights, ", "));
  import.values["link.qos.strict"] = fmt::format("[{}]", fmt::join(strict, ", "));
}

void import_port_shapers(SonicFile& file, const SonicSwitch& sonic, Import& import) {
  const ClassValues unshaped{{"port_max_rate", "none"}};
  ClassImport classes(import, "shaper");
  for (const auto& [names, row] : file.table("PORT_QOS_MAP")) {
    ClassValues values = unshaped;
    if (row.has("scheduler")) {
      const SonicRow& scheduler =
          row_of(file.table("SCHEDULER"), row.read("scheduler"), "scheduler");
      if (scheduler.read("meter_type") != "packets") add_rate(values, scheduler, "pir", "port_max");
      add_burst(values, scheduler, "port_burst");
    }
    for (const PortId port : sonic.ports_in(names)) classes.add(0, port, values);
  }
  classes.write_class(0, unshaped);
}

void import_pfc(const SonicSwitch& sonic, Import& import) {
  if (sonic.lossless.empty()) return;
  import.values["switch.pfc.priorities"] = fmt::format("[{}]", fmt::join(sonic.lossless, ", "));
  ClassImport classes(import, "pfc");
  for (LaneMask rest = lane_mask(sonic.lossless); rest != 0; rest = without_lowest(rest)) {
    const Lane priority = lowest_lane(rest);
    for (const auto& [port, lossless] : sonic.lossless_at)
      classes.add(priority, port, {{"pfc", has_lane(lossless, priority) ? "true" : "false"}});
    classes.write_class(priority, {{"pfc", "true"}});
  }
}

void import_class_maps(const SonicSwitch& sonic, Import& import) {
  for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
    for (const auto& [key, map] :
         {std::pair("group", &sonic.group_of), {"queue", &sonic.queue_of}}) {
      if (const Lane first = sonic.first_sharer(*map, priority); first != priority)
        import.values[fmt::format("switch.class.{}.{}", priority, key)] = fmt::to_string(first);
    }
  }
}

void import_dscp_map(SonicFile& file, SonicSwitch& sonic, Import& import) {
  const SonicRow* map = sonic.map_named_by(file, "dscp_to_tc_map", "DSCP_TO_TC_MAP");
  if (map == nullptr) return;
  std::vector<std::int64_t> priorities;
  std::vector<int> beyond;
  for (int dscp = 0; dscp < 64; ++dscp) {
    const std::int64_t traffic_class = map->number(std::to_string(dscp), 0, 255);
    priorities.push_back(traffic_class < kEthernetPriorities ? traffic_class : 0);
    if (traffic_class >= kEthernetPriorities) beyond.push_back(dscp);
  }
  import.values["link.qos.dscp_map"] = fmt::format("[{}]", fmt::join(priorities, ", "));
  if (!beyond.empty())
    import.notes.push_back(fmt::format("there are 8 classes here, so DSCP {} is given class 0",
                                       fmt::join(beyond, ", ")));
}

const DependentImporters::Shipped kReadQos(
    kSonicQosKey,
    [](const std::string& path, const Settings& settings) {
      SonicFile file(path);
      SonicSwitch sonic(file, kSonicQosKey, settings);
      if (file.table("PORT_QOS_MAP").empty() && file.table("WRED_PROFILE").empty() &&
          file.table("SCHEDULER").empty())
        throw ValueError("it has no PORT_QOS_MAP, WRED_PROFILE or SCHEDULER",
                         "give a buffer file to switch.sonic.buffers");
      Import import;
      import_pfc(sonic, import);
      import_wred(file, sonic, import);
      import_schedulers(file, sonic, import);
      import_port_shapers(file, sonic, import);
      import_class_maps(sonic, import);
      import_dscp_map(file, sonic, import);
      import.notes.insert(import.notes.end(), sonic.notes.begin(), sonic.notes.end());
      note_unused(file, kSonicBuffersKey,
                  {"BUFFER_POOL", "BUFFER_PROFILE", "BUFFER_PG", "BUFFER_QUEUE",
                   "BUFFER_PORT_INGRESS_PROFILE_LIST", "BUFFER_PORT_EGRESS_PROFILE_LIST",
                   "DEFAULT_LOSSLESS_BUFFER_PARAMETER"},
                  import);
      return import;
    },
    {{kSonicBuffersKey, "switch.pfc.priorities"}});

}  // namespace
}  // namespace weft
