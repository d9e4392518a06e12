#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/pause_response.hpp>
#include <weft/network/network.hpp>
#include <weft/runners/grid.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/sizing/headroom_study.hpp>

namespace weft {
namespace {

Picoseconds delay_of(const LinkEnd& end) {
  return end.egress_ps + end.ingress_ps + end.pause_response_ps;
}

/// The length of a cable with this delay, rounded to a centimetre.
double metres_in(Picoseconds delay_ps) {
  return std::round(100'000 * ratio(delay_ps, Cable::delay_of(1000))) / 100;
}

/// Parses the list of an option. Each value must be within the range of `key`.
template <class Parser>
auto read_list(const std::string& flag, const std::string& key, const std::string& text,
               Parser parser) {
  std::set<decltype(parser(""))> values;
  try {
    for (const std::string& value : split_values(text))
      values.insert(parser(declaration_of(key)->normalise(value)));
  } catch (const ValueError& error) {
    throw error.at({flag});
  }
  return values;
}

bool has_foreign_ports(const FabricPlan& plan) {
  for (NodeId node = 0; node < plan.topology.node_count(); ++node) {
    if (!plan.model_of(node).follows_config) return true;
  }
  return std::any_of(plan.elements.begin(), plan.elements.end(), [](const PlannedElement& element) {
    return starts_with(element.table, "rtl.");
  });
}

SizedBuffer first_buffer_of(const Settings& settings, const LinkConfig& link) {
  const LinkLayer& layer = link.layers.front();
  const std::string& name = layer.flow_control_name;
  if (name != "pfc" && name != "credits" && name != "none")
    throw settings.error("link.flow_control", {"this study knows only Weft's own blocks",
                                               "search with `weft size` instead"});
  if (name != "none" && link.lossless_lanes != 0)
    return name == "pfc" ? SizedBuffer::kHeadroom : SizedBuffer::kLane;
  if (layer.replay) return SizedBuffer::kReplay;
  throw settings.error("switch.pfc.enabled",
                       {"no priority is lossless, and links have no retry, so they need no buffer",
                        R"(set link.flow_control to "pfc" or "credits", or link.retry = true)"});
}

LinkSizing size_buffer(const LinkBench& bench, Runner& runner) {
  if (bench.buffer == SizedBuffer::kReplay) return size_replay_buffer(bench, runner);
  return (bench.buffer == SizedBuffer::kLane ? size_lane_buffer : size_headroom)(bench, runner);
}

}  // namespace

std::string HeadroomStudy::Link::verdict() const {
  const Bytes given = bench.config.buffer.cells_in(vendor->xoff_bytes) * sizing.unit_bytes;
  if (given < sizing.min_bytes) return "unsafe";
  if (given < sizing.formula_bytes) return "tight";
  return ratio(given, sizing.formula_bytes) < kWastefulRatio ? "safe" : "wasteful";
}

HeadroomStudy::HeadroomStudy(Request request)
    : request_(std::move(request)), scenario_(Scenario::load(request_.scenario_path)) {
  scenario_.override_with(request_.assignments);
  const Settings& settings = scenario_.settings;
  require_packets(settings, "`weft headroom`");
  settings.check_effects();
  const Topology topology = Topology::from(settings);
  const LinkConfig link = LinkConfig::from(settings);
  if (topology.switch_count() == 0)
    throw settings.error("fabric.topology",
                         {"there is no switch to size", "choose another topology"});
  if (topology.subnet_count > 1)
    throw settings.error(settings.is_given("fabric.file") ? "fabric.file" : "fabric.subnets",
                         {"this study knows neither the global header nor a router's latency",
                          "search with `weft size` instead, or size one subnet alone"});
  for (const char* key :
       {"link.scheduler", "link.retry_scheme", "switch.model", "switch.buffer.policy",
        "switch.ecn.marker", "hca.model", "hca.transport"}) {
    if (settings.is_changed(key))
      throw settings.error(
          key, {"this study knows only Weft's own blocks", "search with `weft size` instead"});
  }
  if (!settings.names_in("rtl").empty() && has_foreign_ports(FabricPlan(settings)))
    throw settings.error("rtl", {"this study knows only Weft's own ports, and none of RTL",
                                 "search with `weft size` instead"});
  buffer_ = first_buffer_of(settings, link);
  if (buffer_ == SizedBuffer::kHeadroom && link.can_pause_expire()) {
    throw settings.error(
        "switch.pfc.quanta",
        {"a pause can expire before it is refreshed, which no headroom covers", "raise it"});
  }
  if (buffer_ != SizedBuffer::kHeadroom &&
      (!request_.table_path.empty() || request_.peer == "sonic")) {
    throw InputError({request_.table_path.empty() ? "--peer" : "--table"},
                     "SONiC's figures are for PFC, which the scenario's links do not use",
                     "remove the option");
  }
  has_switch_peers_ = topology.switch_count() > 1;
  if (request_.table_path.empty()) {
    plan_cables(topology);
    return;
  }
  for (const PgProfile& row : read_pg_profiles(request_.table_path, {"--table"}))
    plan(row.rate, row.metres, row);
}

void HeadroomStudy::plan_cables(const Topology& topology) {
  std::set<std::pair<BitsPerSecond, double>> cables;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    for (const Topology::Link& port : topology.node(node).ports)
      cables.emplace(port.cable.rate, metres_in(port.cable.delay_ps));
  }
  std::set<std::pair<BitsPerSecond, double>> asked;
  for (const auto& [own_rate, own_metres] : cables) {
    for (const BitsPerSecond rate :
         request_.rates.empty() ? std::set{own_rate}
                                : read_list("--rate", "link.rate", request_.rates, parse_rate)) {
      for (const double metres :
           request_.lengths.empty()
               ? std::set{own_metres}
               : read_list("--length", "link.length", request_.lengths, parse_metres))
        asked.emplace(rate, metres);
    }
  }
  for (const auto& [rate, metres] : asked) plan(rate, metres);
}

void HeadroomStudy::plan(BitsPerSecond rate, double metres, std::optional<PgProfile> vendor) {
  planned_.push_back(
      {LinkBench(scenario_.settings, buffer_, rate, metres, end_of(peer_kind_at(rate), rate)),
       vendor});
}

/// The peer that the request names, or else the kind of device in the scenario that is slower at
/// this rate.
std::string HeadroomStudy::peer_kind_at(BitsPerSecond rate) const {
  if (!request_.peer.empty()) return request_.peer;
  const bool is_switch_slower = delay_of(end_of("switch", rate)) > delay_of(end_of("host", rate));
  return has_switch_peers_ && is_switch_slower ? "switch" : "host";
}

LinkEnd HeadroomStudy::end_of(const std::string& peer_kind, BitsPerSecond rate) const {
  if (peer_kind == "host") return HcaConfig::from(scenario_.settings).link_end(rate);
  if (peer_kind == "switch") return SwitchConfig::from(scenario_.settings).link_end(rate);
  if (rate > kFastestSonicRate)
    throw InputError({"--peer"}, "SONiC has no figure above 800 Gb/s", "use host or switch");
  return {0, sonic_pause_response_ps(rate)};
}

/// One sentence, or one for each rate if the peers differ.
std::vector<std::string> HeadroomStudy::describe_peers() const {
  if (request_.peer == "sonic")
    return {"The peer takes as long to obey a pause as SONiC allows at each rate."};
  std::map<BitsPerSecond, std::string> peers;
  for (const Link& link : planned_) {
    const PortConfig& port = link.bench.port;
    peers[port.cable.rate] = fmt::format(
        "{}, with {} in its MAC{}",
        peer_kind_at(port.cable.rate) == "host"
            ? "the " + scenario_.settings.text("hca.preset") + " adapter"
            : "another such switch",
        format_duration(port.far.egress_ps + port.far.ingress_ps),
        buffer_ != SizedBuffer::kHeadroom
            ? ""
            : " and " + format_duration(port.far.pause_response_ps) + " to obey a pause");
  }
  const std::string& first = peers.begin()->second;
  if (std::all_of(peers.begin(), peers.end(),
                  [&](const auto& peer) { return peer.second == first; }))
    return {fmt::format("The peer is {}.", first)};
  std::vector<std::string> lines;
  lines.reserve(peers.size());
  for (const auto& [rate, peer] : peers)
    lines.push_back(
        fmt::format("At {} the peer is {}.", format_rate(static_cast<double>(rate)), peer));
  return lines;
}

void HeadroomStudy::run(Runner& runner) {
  for (Link link : planned_) {
    link.sizing = size_buffer(link.bench, runner);
    if (const LinkBench& bench = link.bench; bench.replay() && buffer_ != SizedBuffer::kReplay) {
      Link for_replay{LinkBench(scenario_.settings, SizedBuffer::kReplay, bench.port.cable.rate,
                                bench.metres, bench.port.far)};
      for_replay.sizing = size_buffer(for_replay.bench, runner);
      replay_links_.push_back(std::move(for_replay));
    }
    links_.push_back(std::move(link));
  }
}

std::int64_t HeadroomStudy::count_with(const std::string& verdict) const {
  return std::count_if(links_.begin(), links_.end(),
                       [&](const Link& link) { return link.vendor && link.verdict() == verdict; });
}

const HeadroomStudy::Link& HeadroomStudy::neediest_of(const std::vector<Link>& links) {
  return *std::max_element(links.begin(), links.end(), [](const Link& a, const Link& b) {
    return a.sizing.lanes * a.sizing.min_bytes < b.sizing.lanes * b.sizing.min_bytes;
  });
}

std::vector<std::string> HeadroomStudy::assumptions() const {
  const Settings& settings = scenario_.settings;
  const LinkBench& bench = planned_.front().bench;
  std::vector<std::string> lines{fmt::format(
      "The switch is {}, with {} B {}, an MTU of {} B and {} of added PHY latency each way.",
      settings.text("switch.preset"),
      has_credits() ? bench.link.credit_block_bytes : bench.config.buffer.cell_bytes,
      has_credits() ? "blocks where they reach" : "cells", bench.own_framing.mtu_bytes,
      format_duration(Cable::added_by(settings).delay_ps))};
  for (const std::string& line : describe_peers()) lines.push_back(line);
  if (has_credits()) {
    lines.emplace_back("Packets are full, and no credit update is lost.");
  } else if (buffer_ == SizedBuffer::kHeadroom) {
    lines.emplace_back(bench.replay() && bench.replay()->covers_pauses
                           ? "It sends any frame size at line rate, and no pause frame is "
                             "corrupted twice."
                           : "It sends any frame size at line rate, and no pause frame is lost.");
  }
  if (bench.replay())
    lines.emplace_back(
        "The replay buffer is sized for full packets, with no acknowledgement lost.");
  if (!settings.names_in("override").empty())
    lines.emplace_back("The scenario's overrides are not applied; give their keys with --set.");
  return lines;
}

std::vector<PgProfile> HeadroomStudy::profiles() const {
  std::vector<PgProfile> rows;
  for (const auto& [bench, vendor, sizing] : links_) {
    const BufferConfig& buffer = bench.config.buffer;
    const Bytes xon_bytes = buffer.cells_in(buffer.reserved_bytes) * buffer.cell_bytes;
    const double power = std::round(std::log2(buffer.ingress.alpha.value_or(128)));
    rows.push_back({sizing.rate, sizing.metres,
                    xon_bytes + (buffer.shared_headroom_bytes ? 0 : sizing.formula_bytes),
                    xon_bytes, sizing.formula_bytes, static_cast<int>(std::clamp(power, -8.0, 7.0)),
                    buffer.cells_in(buffer.xon_offset_bytes) * buffer.cell_bytes});
  }
  return rows;
}

}  // namespace weft
