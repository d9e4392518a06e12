// SONiC's buffer and QoS tables, as switch settings. Weft's ports are alike, so where a file's
// differ, the profile that most of them have is taken.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <weft/base/nesting.hpp>
#include <weft/base/text.hpp>
#include <weft/base/text_file.hpp>
#include <weft/base/units.hpp>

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

/// Parsed JSON can take 40 times the memory of its text.
constexpr int kMostMebibytes = 4;

/// Key, then field, then text.
using SonicTable = std::map<std::string, std::map<std::string, std::string>>;
using Fields = SonicTable::mapped_type;

class ConfigDb {
 public:
  explicit ConfigDb(const std::string& path) {
    const std::string text = read_text_file(path, kMostMebibytes);
    check_nesting(path, text, Notation::kJson);
    try {
      tables_ = nlohmann::json::parse(text, nullptr, true, true);
    } catch (const nlohmann::json::parse_error& error) {
      const auto end =
          text.begin() + static_cast<std::ptrdiff_t>(std::min(error.byte - 1, text.size()));
      throw InputError(
          {path, 1 + static_cast<int>(std::count(text.begin(), end, '\n'))},
          "this is not valid JSON",
          "check its commas, brackets and straight quotes; a .j2 template must be expanded first");
    } catch (const nlohmann::json::out_of_range&) {
      throw InputError({path}, "a number is too large", "correct it");
    }
  }

  /// In lower case, and with an older release's `[TABLE|name]` as the name alone. Empty if absent.
  SonicTable table(const std::string& name) const {
    SonicTable rows;
    for (const auto& [table_name, keys] : members_of(tables_, "the file")) {
      if (lowercase(table_name) != lowercase(name)) continue;
      for (const auto& [key, fields] : members_of(keys, name)) {
        Fields& row = rows[lowercase(key)];
        for (const auto& [field, value] : members_of(fields, name + " " + excerpt(key))) {
          std::string text =
              lowercase(trim(value.is_string() ? value.get<std::string>() : value.dump()));
          if (starts_with(text, "[") && text.find('|') != std::string::npos && text.back() == ']')
            text = text.substr(text.find('|') + 1, text.size() - text.find('|') - 2);
          row[lowercase(field)] = text;
        }
      }
    }
    return rows;
  }

 private:
  static const nlohmann::json::object_t& members_of(const nlohmann::json& value,
                                                    const std::string& what) {
    if (!value.is_object())
      throw ValueError(what + " is not a JSON object",
                       R"(write { "TABLE": { "key": { "field": "value" } } })");
    return value.get_ref<const nlohmann::json::object_t&>();
  }

  nlohmann::json tables_;
};

std::string field_of(const Fields& fields, const std::string& name) {
  const auto field = fields.find(name);
  return field == fields.end() ? "" : field->second;
}

std::int64_t number_in(const Fields& fields, const std::string& name, std::int64_t least = 0,
                       std::int64_t most = Bytes{1} << 40) {
  if (fields.count(name) == 0 && least <= 0) return 0;
  const std::string remedy =
      fmt::format("give {} as a whole number from {} to {}", name, least, most);
  try {
    if (const std::int64_t number = parse_integer(field_of(fields, name));
        number >= least && number <= most)
      return number;
  } catch (const ValueError&) {
    throw ValueError(fmt::format("{} is {}", name, excerpt(field_of(fields, name))), remedy);
  }
  throw ValueError(name + " is out of range", remedy);
}

const Fields& row_of(const SonicTable& table, const std::string& key, const std::string& noun) {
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

void import_pool(const SonicTable& pools, const Fields& pool, Import& import) {
  Bytes memory = 0;
  for (const auto& entry : pools) memory = std::max(memory, number_in(entry.second, "size"));
  const Bytes size = number_in(pool, "size");
  const Bytes headroom = number_in(pool, "xoff");
  if (headroom > 0) import.values["switch.pfc.shared_headroom"] = std::to_string(headroom);
  if (size == 0) {
    import.notes.emplace_back("its lossless pool has no size, so switch.buffer.size stands");
    return;
  }
  // Vendors differ. The largest pool is the whole memory, and shows whether both fit in it.
  const bool is_apart = size + headroom <= memory;
  import.values["switch.buffer.size"] = std::to_string(size + (is_apart ? headroom : 0));
  if (headroom > 0) {
    import.notes.push_back(fmt::format(
        "its lossless pool's size is taken to {} its xoff; switch.buffer.size overrides that",
        is_apart ? "leave out" : "include"));
  }
}

void import_profile(const Fields& profile, Import& import) {
  if (profile.count("static_th") != 0) {
    import.values["switch.buffer.alpha"] = "none";
    import.values["switch.buffer.ingress_limit"] = std::to_string(number_in(profile, "static_th"));
  } else if (profile.count("dynamic_th") != 0) {
    import.values["switch.buffer.alpha"] =
        fmt::format("{}", std::ldexp(1, static_cast<int>(number_in(profile, "dynamic_th", -8, 7))));
  }
  if (profile.count("xon_offset") != 0)
    import.values["switch.pfc.xon_offset"] = std::to_string(number_in(profile, "xon_offset"));
  if (profile.count("xoff") == 0) {
    import.notes.emplace_back(
        "it has no lossless profile with an xoff, so switch.pfc.headroom stands, and the "
        "thresholds "
        "of its priority groups' profiles are not used");
    return;
  }
  const Bytes headroom = number_in(profile, "xoff");
  const bool is_private = import.values.count("switch.pfc.shared_headroom") == 0;
  import.values["switch.pfc.headroom"] = std::to_string(headroom);
  import.values["switch.buffer.reserved"] =
      std::to_string(std::max<Bytes>(0, number_in(profile, "size") - (is_private ? headroom : 0)));
}

const Importers::Entry kReadBuffers(kBuffers.declaration().key, [](const std::string& path) {
  const ConfigDb file(path);
  const SonicTable pools = file.table("BUFFER_POOL");
  const SonicTable profiles = file.table("BUFFER_PROFILE");
  if (pools.empty())
    throw ValueError("it has no BUFFER_POOL", "give a QoS file to switch.sonic.qos");
  Import import;
  Votes lossless;
  for (const auto& entry : file.table("BUFFER_PG")) {
    const std::string name = field_of(entry.second, "profile");
    if (!name.empty() && name != "null" && row_of(profiles, name, "profile").count("xoff") != 0)
      lossless.add(name);
  }
  Fields profile{{"pool", "ingress_lossless_pool"}};
  for (const auto& entry : file.table("DEFAULT_LOSSLESS_BUFFER_PARAMETER"))
    profile["dynamic_th"] = field_of(entry.second, "default_dynamic_th");
  if (const std::string name = lossless.winner("their lossless profile", import); !name.empty())
    profile = profiles.at(name);
  import_pool(pools, row_of(pools, field_of(profile, "pool"), "pool"), import);
  import_profile(profile, import);
  import.notes.emplace_back("its egress and lossy profiles and its cable lengths are not used");
  return import;
});

constexpr std::array kEcnModes{"ecn_none",         "ecn_green",     "ecn_yellow",     "ecn_red",
                               "ecn_green_yellow", "ecn_green_red", "ecn_yellow_red", "ecn_all"};

void import_wred(const Fields& profile, Import& import) {
  const std::string colours = field_of(profile, "ecn");
  if (!colours.empty() && std::find(kEcnModes.begin(), kEcnModes.end(), colours) == kEcnModes.end())
    throw ValueError("ecn is " + excerpt(colours),
                     fmt::format("use one of {}", fmt::join(kEcnModes, ", ")));
  const bool marks = (colours == "ecn_all" || starts_with(colours, "ecn_green")) &&
                     field_of(profile, "wred_green_enable") != "false";
  import.values["switch.ecn.enabled"] = marks ? "true" : "false";
  if (!marks) {
    import.notes.emplace_back("its lossless queues do not mark green packets, so ECN is off");
    return;
  }
  import.notes.emplace_back("every queue marks as its lossless ones do for green packets");
  if (profile.count("green_min_threshold") == 0)
    throw ValueError("its WRED profile has no green_min_threshold",
                     "add it, or correct its spelling");
  if (profile.count("green_drop_probability") == 0)
    import.notes.emplace_back("its WRED profile has no green_drop_probability, so that is 100%");
  import.values["switch.ecn.kmin"] = std::to_string(number_in(profile, "green_min_threshold"));
  import.values["switch.ecn.kmax"] = std::to_string(number_in(profile, "green_max_threshold", 1));
  const std::int64_t percent = profile.count("green_drop_probability") != 0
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
      votes.add(covers(key, priority) ? field_of(queue, "scheduler") : "");
    const std::string name = votes.winner(fmt::format("queue {}'s scheduler", priority), import);
    if (name.empty()) continue;
    const Fields& scheduler = row_of(schedulers, name, "scheduler");
    if (field_of(scheduler, "type") == "strict") strict.push_back(priority);
    weights[priority] = std::max<std::int64_t>(1, number_in(scheduler, "weight", 0, 1000));
  }
  import.values["link.qos.weights"] = fmt::format("[{}]", fmt::join(weights, ", "));
  import.values["link.qos.strict"] = fmt::format("[{}]", fmt::join(strict, ", "));
}

const Importers::Entry kReadQos(kQos.declaration().key, [](const std::string& path) {
  const ConfigDb file(path);
  const SonicTable queues = file.table("QUEUE");
  const SonicTable profiles = file.table("WRED_PROFILE");
  Import import;
  Votes enabled;
  std::int64_t lossy_ports = 0;
  for (const auto& [port, fields] : file.table("PORT_QOS_MAP")) {
    enabled.add(field_of(fields, "pfc_enable"));
    lossy_ports += port != "global" && field_of(fields, "pfc_enable").empty() ? 1 : 0;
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
      wred.add(covers(key, parse_integer(trim(priority))) ? field_of(queue, "wred_profile") : "");
  }
  if (queues.empty() && profiles.size() > 1)
    throw ValueError("it has several WRED profiles and no QUEUE table",
                     "keep one, or add the table");
  if (queues.empty() && !profiles.empty()) wred.add(profiles.begin()->first);
  const std::string name = wred.winner("their lossless WRED profiles", import);
  if (!profiles.empty())
    import_wred(name.empty() ? Fields() : row_of(profiles, name, "WRED profile"), import);
  if (const SonicTable schedulers = file.table("SCHEDULER"); !schedulers.empty())
    import_schedulers(queues, schedulers, import);
  import.notes.emplace_back("its maps are not used");
  return import;
});

}  // namespace
}  // namespace weft
