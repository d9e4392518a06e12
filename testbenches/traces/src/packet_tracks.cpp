#include "packet_tracks.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace weft {
namespace {

/// The time that a packet spends in one device.
struct Stay {
  FlowId flow;
  const Journey* journey;
  NodeId node;
  Picoseconds begin_ps;
  std::size_t first_step;
  std::size_t end_step;  ///< equals `first_step` if the packet is dropped as it arrives
  bool is_last = false;
};

const Drop* own_drop(const Journey& journey) {
  return journey.drop && journey.fate == Journey::Fate::kDropped ? &*journey.drop : nullptr;
}

void add_stays(std::vector<Stay>& stays, FlowId flow, const Journey& journey, Picoseconds end_ps) {
  const std::vector<PacketStep>& steps = journey.steps;
  if (steps.empty()) return;
  std::size_t index = 0;
  for (; index < steps.size() && steps[index].begin_ps <= end_ps; ++index) {
    const NodeId node = steps[index].port.node;
    if (index == 0 || stays.back().node != node)
      stays.push_back({flow, &journey, node, steps[index].begin_ps, index, index});
    ++stays.back().end_step;
  }
  if (const Drop* drop = own_drop(journey); drop != nullptr && drop->port.node != stays.back().node)
    stays.push_back({flow, &journey, drop->port.node, drop->time_ps, index, index});
  stays.back().is_last = true;
}

const char* name_of(PacketStep::Kind kind) {
  switch (kind) {
    case PacketStep::Kind::kFetch:
      return "fetch";
    case PacketStep::Kind::kQueue:
      return "queue";
    case PacketStep::Kind::kWire:
      return "wire";
    case PacketStep::Kind::kPipeline:
      return "pipeline";
    case PacketStep::Kind::kWrite:
      break;
  }
  return "write";
}

const char* name_of(Journey::Fate fate) {
  switch (fate) {
    case Journey::Fate::kOnItsWay:
      return "on its way";
    case Journey::Fate::kAccepted:
      return "accepted";
    case Journey::Fate::kReduced:
      return "reduced";
    case Journey::Fate::kBeyondGap:
      return "beyond a gap";
    case Journey::Fate::kDiscarded:
      return "discarded";
    case Journey::Fate::kDropped:
      break;
  }
  return "dropped";
}

class StayWriter {
 public:
  StayWriter(DeviceProcesses& devices, Picoseconds end_ps)
      : devices_(devices), file_(devices.file()), end_ps_(end_ps) {}

  /// Stays must come in order of time.
  void write(const Stay& stay) {
    const Journey& journey = *stay.journey;
    const TimelineSlice slice{
        fmt::format("flow {} packets", stay.flow),
        fmt::format("packet {}{}", journey.number, journey.is_repeat ? " again" : ""),
        {{"psn", std::int64_t{journey.packet.sequence}},
         {"payload_bytes", std::int64_t{journey.packet.payload_bytes}},
         {"fate", name_of(journey.fate)}}};
    const auto row = file_.begin(devices_.of(stay.node), slice, stay.begin_ps);
    if (!row) return;
    if (const auto arrow = arrows_.extract(&journey))
      file_.end_arrow(arrow.mapped(), *row, stay.begin_ps);
    if (!stay.is_last) arrows_[&journey] = file_.begin_arrow(*row, stay.begin_ps);
    Picoseconds until_ps = stay.begin_ps;
    for (std::size_t index = stay.first_step; index < stay.end_step; ++index) {
      until_ps = write_step(*row, journey, index);
      if (until_ps == kNever) return;
    }
    if (stay.is_last) until_ps = write_fate(*row, journey, until_ps);
    file_.end(*row, until_ps);
  }

 private:
  std::vector<TimelineSlice::Detail> details_of(PortRef port) const {
    const Topology& topology = devices_.topology();
    const Topology::Link& link = topology.link(port);
    return {{"port", std::int64_t{link.number}}, {"peer", topology.node(link.peer).name}};
  }

  /// Writes one stage. Returns its end, or kNever if it is unfinished.
  Picoseconds write_step(TimelineFile::Row row, const Journey& journey, std::size_t index) {
    const PacketStep& step = journey.steps[index];
    const bool is_wire = step.kind == PacketStep::Kind::kWire;
    const bool is_replay = is_wire && index > 0 && journey.steps[index - 1].kind == step.kind &&
                           journey.steps[index - 1].port == step.port;
    TimelineSlice stage{"", is_replay ? "replay" : name_of(step.kind), details_of(step.port)};
    if (is_wire && !is_replay) {
      for (const auto& [name, port] :
           {std::pair{"marked", journey.marked_at}, {"trimmed", journey.trimmed_at}}) {
        if (port == step.port)
          file_.nest(row, {"", name, stage.details}, step.begin_ps, step.begin_ps);
      }
    }
    const Picoseconds until_ps = step.end_ps > end_ps_ ? kNever : step.end_ps;
    stage.details.emplace_back("lane", std::int64_t{step.lane});
    if (until_ps != kNever) stage.details.emplace_back("exact_ns", in_ns(until_ps - step.begin_ps));
    if (until_ps > step.begin_ps) file_.nest(row, stage, step.begin_ps, until_ps);
    return until_ps;
  }

  /// Marks how the journey ended, unless it ended normally. Returns the end of the stay.
  Picoseconds write_fate(TimelineFile::Row row, const Journey& journey, Picoseconds until_ps) {
    if (journey.fate == Journey::Fate::kOnItsWay || journey.fate == Journey::Fate::kAccepted)
      return until_ps;
    TimelineSlice fate{"", name_of(journey.fate)};
    if (const Drop* drop = own_drop(journey)) {
      until_ps = std::max(until_ps, drop->time_ps);
      fate.details = details_of(drop->port);
      fate.details.emplace_back("cause", kDropCauses[static_cast<std::size_t>(drop->cause)].key);
    }
    file_.nest(row, fate, until_ps, until_ps);
    return until_ps;
  }

  DeviceProcesses& devices_;
  TimelineFile& file_;
  Picoseconds end_ps_;
  std::map<const Journey*, TimelineFile::Arrow> arrows_;  ///< the arrows that have begun
};

}  // namespace

void write_packet_tracks(DeviceProcesses& devices, const std::map<FlowId, FollowedFlow>& flows,
                         Picoseconds end_ps) {
  std::vector<Stay> stays;
  for (const auto& [id, followed] : flows) {
    for (const Journey* journey : followed.data().packets) add_stays(stays, id, *journey, end_ps);
  }
  std::stable_sort(stays.begin(), stays.end(),
                   [](const Stay& a, const Stay& b) { return a.begin_ps < b.begin_ps; });
  StayWriter writer(devices, end_ps);
  for (const Stay& stay : stays) writer.write(stay);
}

}  // namespace weft
