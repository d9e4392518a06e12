#include "replay.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/workloads/detail/flow_files.hpp>

namespace weft {
namespace {

/// More flows than this go in a separate file, which is far quicker to read than TOML.
constexpr std::size_t kMaxListedFlows = 200;

std::string time_text(Picoseconds time) {
  return time % kMicrosecond == 0 ? fmt::format("{}us", time / kMicrosecond)
                                  : format_exact_ns(time) + "ns";
}

const char* operation_of(const Message& message) {
  if (message.operation == Operation::kRead) return "read";
  return message.operation == Operation::kSend ? "send" : "write";
}

const char* transport_of(const Message& message) {
  if (message.transport == ServiceType::kUnreliable) return "uc";
  if (message.transport == ServiceType::kDatagram)
    return message.mode == DeliveryMode::kUsual ? "ud" : "uud";
  constexpr std::array kByMode{"rc", "rud", "rod", "rudi"};
  return kByMode.at(static_cast<std::size_t>(message.mode));
}

/// In the order of kFlowTableHeader.
std::vector<std::string> cells_of(const Stretch::Sending& sending, Picoseconds from_ps) {
  const Message& message = sending.message;
  return {fmt::to_string(message.source),
          fmt::to_string(message.destination),
          fmt::format("{}B", count_of(message.bytes)),
          time_text(message.start_ps - from_ps),
          message.pace > 0 ? fmt::format("{}bps", count_of(message.pace)) : "none",
          message.shares_queue_pair ? fmt::to_string(message.channel) : "none",
          fmt::to_string(static_cast<std::int64_t>(sending.identity))};
}

/// A TOML comment. Characters that would end it early, or that TOML refuses, are replaced.
std::string comment_line(std::string text) {
  for (char& letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0x80 || std::iscntrl(byte) != 0) letter = '?';
  }
  return "# " + text + "\n";
}

}  // namespace

Replay::Replay(const Scenario& whole, const RunPlan& plan, Picoseconds from_ps, Picoseconds to_ps)
    : plan_(plan), from_ps_(from_ps), to_ps_(to_ps), scenario_{whole.settings} {
  Settings& settings = scenario_.settings;
  for (const Settings::Resolved& entry : settings.resolved()) {
    if (!starts_with(entry.key, "traffic.")) whole_values_[entry.key] = entry.text;
  }
  for (const std::string& name : settings.names_in("override")) tables_.insert("override." + name);
  settings.erase_table("traffic");
  settings.erase_table("fault");
  for (const std::string& name : whole.settings.names_in("fault")) shift_fault(name);
  add_failures_of_sources();
  set("stop", time_text(to_ps - from_ps));
  if (settings.is_given("warmup")) set("warmup", "0us");
  if (settings.is_given("watch")) set("watch", "none");
}

std::string Replay::new_table(const std::string& parent, const std::string& name) {
  std::string table = parent + "." + name;
  for (int number = 2; !tables_.insert(table).second; ++number)
    table = fmt::format("{}.{}_{}", parent, name, number);
  return table;
}

// Faults.

/// Moves a fault to the stretch's time. If a periodic fault has begun before the stretch, its
/// current occurrence becomes a separate fault.
void Replay::shift_fault(const std::string& name) {
  const std::string prefix = "fault." + name + ".";
  Keys keys;
  for (auto entry = whole_values_.lower_bound(prefix);
       entry != whole_values_.end() && starts_with(entry->first, prefix);
       entry = whole_values_.erase(entry))
    keys[entry->first.substr(prefix.size())] = entry->second;
  const auto time_in = [&](const std::string& key, Picoseconds otherwise) {
    const auto text = keys.find(key);
    const bool is_word =
        text == keys.end() || declarations().at("fault.*." + key).is_word(text->second);
    return is_word ? otherwise : parse_duration(text->second);
  };
  Picoseconds start_ps = time_in("start", 0) - from_ps_;
  const Picoseconds duration_ps = time_in("duration", kNever);
  const Picoseconds period_ps = time_in("period", 0);
  const Picoseconds reroute_ps = time_in("reroute_delay", 0);
  const bool is_endless = period_ps > 0 && keys.at("count") == "auto";
  std::int64_t count = period_ps == 0 ? 1 : is_endless ? 0 : parse_integer(keys.at("count"));

  if (start_ps < 0) {
    std::int64_t begun = period_ps == 0 ? 1 : divide_up(-start_ps, period_ps);
    if (!is_endless) begun = std::min(begun, count);
    const Picoseconds last_ps = start_ps + (begun - 1) * period_ps;
    add_begun_fault(name, keys, last_ps, duration_ps == kNever ? kNever : last_ps + duration_ps,
                    reroute_ps);
    start_ps += begun * period_ps;
    count -= begun;
  }
  if (start_ps >= to_ps_ - from_ps_ || (count == 0 && !is_endless)) return;
  if (period_ps > 0 && !is_endless) keys["count"] = fmt::to_string(count);
  keys["start"] = time_text(start_ps);
  add_fault(name, keys);
}

/// Adds a fault that began before the stretch. A fault table has one reroute delay, both for the
/// link going down and for its return. Part of the first delay has already passed, so two tables
/// may be needed.
void Replay::add_begun_fault(const std::string& name, Keys keys, Picoseconds start_ps,
                             Picoseconds end_ps, Picoseconds reroute_ps) {
  if (end_ps <= 0) return;
  keys["start"] = "0us";
  keys["period"] = "none";
  if (end_ps != kNever) keys["duration"] = time_text(end_ps);
  if (reroute_ps > 0) {
    if (end_ps < to_ps_ - from_ps_) add_fault(name, keys);
    keys["reroute_delay"] = time_text(std::max<Picoseconds>(0, start_ps + reroute_ps));
  }
  add_fault(name, keys);
}

void Replay::add_fault(const std::string& name, const Keys& keys) {
  const std::string table = new_table("fault", name) + ".";
  for (const auto& [key, text] : keys) set(table + key, text);
}

/// An htsim matrix may name links that are down throughout.
void Replay::add_failures_of_sources() {
  const FabricPlan& fabric = plan_.fabric;
  const Topology& topology = fabric.topology;
  const std::size_t declared = read_faults(plan_.scenario.settings, topology, fabric.link).size();
  for (std::size_t place = 0; place + declared < fabric.faults.size(); ++place) {
    const PortRef end = fabric.faults[place].place;
    const std::string table = new_table("fault", "failure");
    set(table + ".kind", "link_down");
    set(table + ".link", fmt::format("[{}, {}]", topology.node(end.node).name,
                                     topology.node(topology.link(end).peer).name));
    set(table + ".reroute_delay", "0us");
  }
}

// Traffic.

/// Groups the messages into traffic tables. Messages need separate tables if they differ in
/// something that a table sets for all its messages.
void Replay::add(const std::vector<Stretch::Sending>& sendings) {
  using Kind = std::tuple<TreeId, SourceId, Priority, Operation, ServiceType, DeliveryMode,
                          std::uint16_t, std::uint8_t>;
  std::map<Kind, Sendings> kinds;
  for (const Stretch::Sending& sending : sendings) {
    const Message& each = sending.message;
    kinds[{each.tree, each.group, each.priority.value_or(plan_.fabric.link.default_priority),
           each.operation, each.transport, each.mode, each.inline_limit_bytes, each.segments}]
        .push_back(&sending);
  }
  for (const auto& [kind, alike] : kinds) {
    const Message& first = alike.front()->message;
    const std::string& name = plan_.sources.at(first.group).name;
    if (first.tree == kNoTree) {
      add_flows(add_traffic(first, name), alike);
    } else {
      add_tree(add_traffic(first, name + "_tree"), alike);
    }
  }
}

std::string Replay::add_traffic(const Message& like, const std::string& name) {
  std::string table = new_table("traffic", name);
  if (like.priority) set(table + ".priority", fmt::to_string(int{*like.priority}));
  if (like.tree != kNoTree) return table;
  set(table + ".op", operation_of(like));
  set(table + ".transport", transport_of(like));
  if (like.inline_limit_bytes > 0)
    set(table + ".inline", fmt::format("{}B", like.inline_limit_bytes));
  if (like.segments > 1) set(table + ".segments", fmt::to_string(int{like.segments}));
  return table;
}

void Replay::add_flows(const std::string& table, const Sendings& sendings) {
  if (sendings.size() > kMaxListedFlows) {
    const std::string name = fmt::format("flows_{}.txt", files_.size() + 1);
    std::string& text = files_[name] = std::string(kFlowTableHeader) + "\n";
    for (const Stretch::Sending* sending : sendings)
      text += fmt::format("{}\n", fmt::join(cells_of(*sending, from_ps_), " "));
    set(table + ".pattern", "file");
    return set(table + ".file", name);
  }
  set(table + ".pattern", "flows");
  const std::vector<std::string> keys = split_words(kFlowTableHeader);
  for (std::size_t row = 0; row < sendings.size(); ++row) {
    const std::vector<std::string> cells = cells_of(*sendings[row], from_ps_);
    for (std::size_t column = 0; column < keys.size(); ++column) {
      if (cells[column] != "none")
        set(fmt::format("{}.flows.{}.{}", table, row, keys[column]), cells[column]);
    }
  }
}

void Replay::add_tree(const std::string& table, const Sendings& operands) {
  std::map<HostId, Bytes> by_member;
  for (const Stretch::Sending* operand : operands)
    by_member[operand->message.source] += operand->message.bytes;
  std::vector<HostId> members;
  members.reserve(by_member.size());
  for (const auto& entry : by_member) members.push_back(entry.first);
  set(table + ".pattern", "all_reduce");
  set(table + ".algorithm", "sharp");
  set(table + ".ranks", fmt::format("[{}]", fmt::join(members, ", ")));
  constexpr Bytes kElementBytes = 4;
  set(table + ".size", fmt::format("{}B", divide_up(by_member.begin()->second, kElementBytes) *
                                              count_of(kElementBytes)));
  set(table + ".start", time_text(operands.front()->message.start_ps - from_ps_));
}

std::string Replay::watch(NodeId device) {
  const std::string& name = plan_.fabric.topology.node(device).name;
  const std::string table = new_table("override", "zoom");
  set("watch", name);
  std::string pattern;
  for (const char letter : name)
    pattern +=
        std::string(std::string_view("*?[\\").find(letter) == name.npos ? 0 : 1, '\\') + letter;
  set(table + ".match", pattern);
  const bool has_credits = whole_values_.count("switch.credits.lane_buffer") != 0;
  return table + (has_credits ? ".switch.credits.lane_buffer" : ".switch.buffer.size");
}

/// A default that depended on the whole run's traffic is set to the value that it had in that run.
std::map<std::string, std::string> Replay::files(const std::vector<std::string>& comments) && {
  for (const Settings::Resolved& entry : scenario_.settings.resolved()) {
    const auto whole = whole_values_.find(entry.key);
    if (whole != whole_values_.end() && whole->second != entry.text &&
        !scenario_.settings.is_given(entry.key))
      set(entry.key, whole->second);
  }
  std::string text;
  for (const std::string& comment : comments) text += comment_line(comment);
  files_["scenario.toml"] = text + scenario_.given_toml();
  return std::move(files_);
}

}  // namespace weft
