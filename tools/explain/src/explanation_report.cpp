#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/explain/explanation_report.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

using Paragraphs = std::vector<ExplanationText::Paragraph>;

constexpr std::size_t kMaxPartsPrinted = 10;
constexpr std::size_t kMaxNamesPrinted = 3;
constexpr double kMinSharePrinted = 0.005;

/// Pointers to the entries of a map, the largest entry first.
template <class Map, class Size>
auto ranked(const Map& map, Size size_of) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::stable_sort(entries.begin(), entries.end(),
                   [&](auto a, auto b) { return size_of(a->second) > size_of(b->second); });
  return entries;
}
template <class Map>
auto ranked(const Map& map) {
  return ranked(map, [](const auto& each) { return each.ps; });
}
auto ranked_holds(const Losses::Part& part) {
  return ranked(part.held_ps, [](double ps) { return ps; });
}

std::string duration_of(double ps) { return format_duration(std::llround(ps)); }
std::string percent(double part, double whole) {
  return fmt::format("{:.0f}%", 100 * part / whole);
}
Json json_ns(double ps) { return json_number(std::round(ps) / 1000); }

const char* name_of(Occupant::Kind kind) {
  constexpr std::array kNames{"flow",           "repeats", "other data", "acknowledgements",
                              "control frames", "replays"};
  return kNames.at(static_cast<std::size_t>(kind));
}

const char* name_of(Milestone milestone) {
  constexpr std::array kNames{"sent", "received", "finished", "given up"};
  return kNames.at(static_cast<std::size_t>(milestone));
}

std::string name_ends(HostId source, HostId destination) {
  return source == destination
             ? fmt::format("host{} into a tree", source)
             : fmt::format("host{} to {}", source, name_of_destination(destination));
}

/// The total time of a job's network legs, or of its NVLink legs, less the time that they lost.
Picoseconds best_of_legs(const Subject& subject, bool are_flows) {
  Picoseconds time = 0;
  for (const Leg& leg : subject.legs) {
    if (leg.flows.empty() != are_flows) time += leg.end_ps - leg.start_ps - leg.lost_ps;
  }
  return time;
}

class Writer {
 public:
  Writer(const Explanation& explanation, const Testbench& bench)
      : of_(explanation),
        topology_(bench.plan().fabric.topology),
        statistics_(bench.statistics()) {}

  ExplanationText text() const {
    return {of_.flow ? flow_headline() : job_headline(),
            {of_.flow ? flow_facts() : job_facts(), parts()}};
  }
  Json json() const;

 private:
  std::string where(const Reason& reason) const {
    return reason.port ? topology_.describe_port(reason.node, *reason.port)
                       : topology_.node(reason.node).name;
  }
  std::string name_flow(FlowId id, SourceId group, HostId source, HostId destination) const {
    return fmt::format("flow {} ({}, {})", id, statistics_.name_of(group),
                       name_ends(source, destination));
  }
  std::vector<std::string> names_of(const std::vector<PortRef>& ports) const {
    std::vector<std::string> names;
    names.reserve(ports.size());
    for (const PortRef port : ports) names.push_back(topology_.describe_port(port));
    return names;
  }
  std::string lost() const {
    const Picoseconds lost_ps = of_.time_ps - of_.best_ps;
    return lost_ps > 0 ? format_duration(lost_ps) : "no time";
  }

  std::string flow_headline() const;
  Paragraphs flow_facts() const;
  std::string job_headline() const;
  Paragraphs job_facts() const;
  Paragraphs parts() const;
  std::string describe_behind(const Losses::Part& part) const;
  std::string describe_holds(const Reason& reason, const Losses::Part& part) const;
  Json json_of(const Reason& reason, const Losses::Part& part) const;

  const Explanation& of_;
  const Topology& topology_;
  const FlowStatistics& statistics_;
};

std::string Writer::flow_headline() const {
  const Message& message = of_.flow->message;
  const std::string name =
      name_flow(of_.flow->id, message.group, message.source, message.destination);
  if (of_.flow->state == Flow::State::kCompleted) return fmt::format("{} lost {}", name, lost());
  return fmt::format("{} had lost {} when {}", name, lost(),
                     of_.flow->state == Flow::State::kFailed ? "it failed" : "the run ended");
}

Paragraphs Writer::flow_facts() const {
  const Message& message = of_.flow->message;
  Paragraphs facts;
  if (of_.subject.flows_compared > 1) {
    facts.push_back(
        {"chosen", fmt::format("as the one of {} that lost the most; see --flow and --traffic",
                               counted(of_.subject.flows_compared, "flow"))});
  }
  const std::string times =
      fmt::format("{} from {}, against a best of {}", format_duration(of_.time_ps),
                  format_duration(message.start_ps), format_duration(of_.best_ps));
  facts.push_back(
      {"time", of_.flow->state == Flow::State::kCompleted
                   ? fmt::format("{} for its {}", times, format_size(message.bytes))
                   : fmt::format("{} for the {} that got through, of {}", times,
                                 format_size(of_.delivered_bytes), format_size(message.bytes))});
  facts.push_back({"packets", fmt::format("{} sent, of which {} again; {} arrived marked",
                                          with_commas(of_.packets), with_commas(of_.repeats),
                                          with_commas(of_.marks))});
  if (of_.routes.empty()) return facts;
  const Explanation::Route& usual = of_.routes.front();
  std::vector<std::string> hops;
  for (const PortRef port : usual.ports)
    hops.push_back(
        fmt::format("{}[{}]", topology_.node(port.node).name, topology_.link(port).number));
  const NodeId reached = topology_.link(usual.ports.back()).peer;
  hops.push_back(topology_.node(reached).name);
  if (usual.packets > 0 && !topology_.is_host(reached) && message.tree == kNoTree)
    hops.push_back("unseen -> " + topology_.node(of_.flow->data_receiver().host).name);
  const std::string others =
      of_.routes.size() > 1
          ? fmt::format(", for {}; the rest took {}", counted(usual.packets, "packet"),
                        counted(static_cast<std::int64_t>(of_.routes.size()) - 1, "other path"))
          : "";
  facts.push_back({"path", fmt::format("{}{}", fmt::join(hops, " -> "), others)});
  return facts;
}

std::string Writer::job_headline() const {
  return fmt::format("traffic.{} lost {} on its critical path",
                     statistics_.name_of(of_.subject.group), lost());
}

Paragraphs Writer::job_facts() const {
  const Subject& subject = of_.subject;
  const Picoseconds flows_ps = best_of_legs(subject, true);
  const Picoseconds nvlink_ps = best_of_legs(subject, false);
  std::int64_t flows = 0;
  std::int64_t copies = 0;
  for (const Leg& leg : subject.legs) {
    flows += static_cast<std::int64_t>(leg.flows.size());
    copies += leg.flows.empty() ? 1 : 0;
  }
  std::vector<std::string> shares;
  if (flows > 0)
    shares.push_back(fmt::format("{} for {}", format_duration(flows_ps), counted(flows, "flow")));
  if (copies > 0)
    shares.push_back(fmt::format("{} for {}", format_duration(nvlink_ps),
                                 counted(copies, "NVLink copy", "NVLink copies")));
  if (const Picoseconds own_ps = of_.best_ps - flows_ps - nvlink_ps; own_ps > 0)
    shares.push_back(format_duration(own_ps) + " for computing and the library");
  Paragraphs facts{
      {"time", fmt::format("{}, against {} without those losses", format_duration(of_.time_ps),
                           format_duration(of_.best_ps))},
      {"that is", fmt::format("{}", fmt::join(shares, "; "))}};
  std::vector<Leg> worst;
  std::copy_if(subject.legs.begin(), subject.legs.end(), std::back_inserter(worst),
               [](const Leg& leg) { return !leg.flows.empty() && leg.lost_ps > 0; });
  std::stable_sort(worst.begin(), worst.end(),
                   [](const Leg& a, const Leg& b) { return a.lost_ps > b.lost_ps; });
  worst.resize(std::min(worst.size(), kMaxNamesPrinted));
  for (const Leg& leg : worst) {
    facts.push_back(
        {&leg == &worst.front() ? "worst" : "",
         fmt::format("flow {}{} ({}, {} from {}) lost {}", leg.flows.front(),
                     leg.flows.size() > 1
                         ? fmt::format(" and {} behind it",
                                       with_commas(static_cast<std::int64_t>(leg.flows.size()) - 1))
                         : "",
                     name_ends(leg.source, leg.destination), format_size(leg.bytes),
                     format_duration(leg.start_ps), format_duration(leg.lost_ps))});
  }
  return facts;
}

/// The largest losses get their own paragraphs. The smaller losses are summed by cause.
Paragraphs Writer::parts() const {
  const double total_ps = of_.losses.total_ps();
  Paragraphs paragraphs;
  std::map<Cause, std::pair<double, std::int64_t>> rest;
  std::size_t printed = 0;
  const auto label = [&](double ps) {
    return fmt::format("{:>4} {:>9}", percent(ps, total_ps), duration_of(ps));
  };
  for (const auto* entry : ranked(of_.losses.parts())) {
    const auto& [reason, part] = *entry;
    if (printed++ >= kMaxPartsPrinted || part.ps < kMinSharePrinted * total_ps) {
      rest[reason.cause].first += part.ps;
      ++rest[reason.cause].second;
      continue;
    }
    paragraphs.push_back(
        {label(part.ps), fmt::format("{} at {}{}", name_of(reason.cause), where(reason),
                                     reason.is_of_answer ? ", for its acknowledgement" : "")});
    paragraphs.push_back({"", part.behind.empty()
                                  ? std::string(reason.why) + describe_holds(reason, part)
                                  : describe_behind(part)});
  }
  double minor_ps = 0;
  for (const auto* entry : ranked(rest, [](const auto& sum) { return sum.first; })) {
    const auto& [ps, count] = entry->second;
    if (ps < kMinSharePrinted * total_ps) {
      minor_ps += ps;
    } else {
      paragraphs.push_back({label(ps), fmt::format("{}, in {}", name_of(entry->first),
                                                   counted(count, "smaller part"))});
    }
  }
  if (minor_ps > 0) paragraphs.push_back({label(minor_ps), "all the rest"});
  return paragraphs;
}

/// Says which flows a packet queued behind. If no few flows account for half of the wait, it names
/// their traffic sources instead.
std::string Writer::describe_behind(const Losses::Part& part) const {
  const auto is_notable = [&](double ps) { return ps >= kMinSharePrinted * part.ps; };
  const auto entries = ranked(part.behind);
  double first_ps = 0;
  for (std::size_t place = 0; place < std::min(entries.size(), kMaxNamesPrinted); ++place)
    first_ps += entries[place]->second.ps;
  const bool are_many = 2 * first_ps < part.ps;

  std::map<std::string, std::pair<double, std::int64_t>> sums;
  for (const auto& [key, behind] : part.behind) {
    const Occupant& occupant = behind.occupant;
    std::string name = occupant.kind == Occupant::Kind::kRepeat ? "repeats of " : "";
    name += !occupant.is_of_flow() ? name_of(occupant.kind)
            : are_many
                ? "traffic." + statistics_.name_of(occupant.group)
                : name_flow(occupant.flow, occupant.group, occupant.source, occupant.destination);
    sums[name].first += behind.ps;
    sums[name].second += are_many && occupant.is_of_flow() ? 1 : 0;
  }
  std::vector<std::string> names;
  double rest_ps = part.ps;
  for (const auto* entry : ranked(sums, [](const auto& sum) { return sum.first; })) {
    const auto& [ps, flows] = entry->second;
    if (names.size() == kMaxNamesPrinted || !is_notable(ps)) break;
    rest_ps -= ps;
    names.push_back(entry->first + (flows > 0 ? " (" + counted(flows, "flow") + ")" : "") +
                    (is_notable(part.ps - ps) ? " " + percent(ps, part.ps) : ""));
  }
  if (is_notable(rest_ps)) names.push_back("others " + percent(rest_ps, part.ps));
  return fmt::format("behind {}", fmt::join(names, ", "));
}

std::string Writer::describe_holds(const Reason& reason, const Losses::Part& part) const {
  if (part.held_ps.empty()) return "";
  const PortRef longest = ranked_holds(part).front()->first;
  const bool is_one = part.held_ps.size() == 1;
  if (longest.node == reason.node && longest.port == reason.port) return "";
  return fmt::format("; the wait was {}at {}", is_one ? "" : "mostly ",
                     topology_.describe_port(longest));
}

Json Writer::json_of(const Reason& reason, const Losses::Part& part) const {
  Json json{{"cause", name_of(reason.cause)},
            {"where", where(reason)},
            {"ns", json_ns(part.ps)},
            {"why", reason.why}};
  if (reason.is_of_answer) json["of_acknowledgement"] = true;
  for (const auto* entry : ranked(part.behind)) {
    const auto& [occupant, ps] = entry->second;
    Json behind{{"what", name_of(occupant.kind)}};
    if (occupant.is_of_flow()) {
      behind.update({{"flow", occupant.flow},
                     {"traffic", statistics_.name_of(occupant.group)},
                     {"src", occupant.source},
                     {"dst", occupant.destination}});
    }
    behind["ns"] = json_ns(ps);
    json["behind"].push_back(behind);
  }
  for (const auto* entry : ranked_holds(part))
    json["held_at"].push_back(
        {{"where", topology_.describe_port(entry->first)}, {"ns", json_ns(entry->second)}});
  return json;
}

Json Writer::json() const {
  const Subject& subject = of_.subject;
  Json json{{"flow", of_.flow ? Json(of_.flow->id) : Json()},
            {"traffic", statistics_.name_of(of_.flow ? of_.flow->message.group : subject.group)},
            {"status", weft::name_of(of_.flow ? of_.flow->state : Flow::State::kCompleted)},
            {"fct_ns", json_number(in_ns(of_.time_ps))},
            {"best_fct_ns", json_number(in_ns(of_.best_ps))},
            {"overlap_ns", json_number(in_ns(of_.overlap_ps))},
            {"causes", Json::array()}};
  for (const auto* entry : ranked(of_.losses.parts()))
    json["causes"].push_back(json_of(entry->first, entry->second));
  if (!of_.flow) {
    Json& legs = json["critical_path"] = Json::array();
    for (const Leg& leg : subject.legs) {
      legs.push_back({{"flows", leg.flows},
                      {"src", leg.source},
                      {"dst", leg.destination},
                      {"size_bytes", count_of(leg.bytes)},
                      {"start_ns", json_number(in_ns(leg.start_ps))},
                      {"end_ns", json_number(in_ns(leg.end_ps))},
                      {"until", name_of(leg.milestone)},
                      {"lost_ns", json_number(in_ns(leg.lost_ps))}});
    }
    return json;
  }
  const Message& message = of_.flow->message;
  json.update({{"src", message.source},
               {"dst", message.destination},
               {"size_bytes", count_of(message.bytes)},
               {"delivered_bytes", count_of(of_.delivered_bytes)},
               {"start_ns", json_number(in_ns(message.start_ps))},
               {"packets", of_.packets},
               {"repeats", of_.repeats},
               {"marks", of_.marks},
               {"paths", Json::array()}});
  for (const Explanation::Route& route : of_.routes)
    json["paths"].push_back({{"ports", names_of(route.ports)}, {"packets", route.packets}});
  return json;
}

}  // namespace

ExplanationText describe(const Explanation& explanation, const Testbench& bench) {
  return Writer(explanation, bench).text();
}

std::string explanation_json(const Explanation& explanation, const Testbench& bench) {
  return json_document(Writer(explanation, bench).json());
}

}  // namespace weft
