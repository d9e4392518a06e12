// Sizes and checks the buffers that depend on a link's round trip: replay buffers, and the buffers
// behind Ethernet's credits.

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/settings.hpp>
#include <weft/fabric/detail/link_buffers.hpp>
#include <weft/link/detail/packet_room.hpp>
#include <weft/link/detail/replay_loop.hpp>

namespace weft {
namespace {

constexpr Bytes kMinAutomaticLaneBytes = Bytes{128} * 1024;
/// The margins that `auto` adds to a credit round trip: for a switch's crossbar, and for an
/// adapter's write to its host.
constexpr std::int64_t kSparePackets = 2;
constexpr Picoseconds kHostWritePs = kMicrosecond;

bool has_ethernet_credits(const LinkConfig& link) {
  return link.has_credits && !link.framing.is_infiniband();
}

bool has_replay_buffers(const LinkConfig& link) {
  return std::any_of(link.layers.begin(), link.layers.end(),
                     [](const LinkLayer& layer) { return layer.replay.has_value(); });
}

template <class Visit>
void for_each_link_end(const FabricPlan& plan, Visit visit) {
  for (PortRef end; end.node < plan.topology.node_count(); ++end.node) {
    for (end.port = 0; end.port < plan.topology.port_count(end.node); ++end.port)
      visit(end, plan.port_config(end));
  }
}

/// An adapter has no transit time here: it is taken to free a packet as soon as the tail arrives.
CreditLoop credit_loop_of(const FabricPlan& plan, NodeId node, const PortConfig& port) {
  return {plan.link, port,
          plan.topology.is_host(node) || !plan.model_of(node).follows_config
              ? Picoseconds{0}
              : switch_transit_ps(plan.switch_config(node).pipeline, plan.link, port.cable)};
}

/// Adapters of one kind share a configuration, so they all get the largest size that any needs.
void size_receive_buffers(const Settings& settings, FabricPlan& plan) {
  std::map<std::uint16_t, std::pair<NodeId, std::int64_t>> needs;  // a host, and blocks
  for_each_link_end(plan, [&](PortRef end, const PortConfig& port) {
    if (!port.near.is_host || plan.link.credited_lanes(port.cable) == 0) return;
    auto& [host, blocks] = needs[plan.kind_of[end.node]];
    host = end.node;
    blocks = std::max(blocks, CreditLoop(plan.link, port, kHostWritePs).blocks);
  });
  for (const auto& [kind, need] : needs) {
    if (plan.settings_of(settings, need.first).text("hca.receive_buffer") != "auto") continue;
    Bytes& bytes = plan.hca_configs[kind].receive_buffer_bytes;
    bytes = std::max(bytes, std::min(need.second, kMaxLinkWindow) * plan.link.credit_block_bytes);
  }
}

void allow_for_retry_in_headroom(FabricPlan& plan) {
  for_each_link_end(plan, [&](PortRef end, const PortConfig& port) {
    const auto& replay = plan.link.layer_of(port.cable).replay;
    if (!replay) return;
    Cable cable = port.cable;
    cable.max_retry_ps = ReplayLoop(plan.link.framing, *replay, port).max_retry_ps();
    plan.topology.set_cable(end, cable);
  });
}

/// Amendments run in order of name. This one must follow the amendment for RTL, which can lengthen
/// the loops.
const PlanAmendments::Shipped kSizeLinkBuffers("size_link_buffers",
                                               [](const Settings& settings, FabricPlan& plan) {
                                                 if (has_ethernet_credits(plan.link))
                                                   size_receive_buffers(settings, plan);
                                                 if (has_replay_buffers(plan.link))
                                                   allow_for_retry_in_headroom(plan);
                                               });

/// Finds, for each key, the port with the worst shortfall, and warns of that port only.
class LinkReview {
 public:
  LinkReview(const Settings& settings, const FabricPlan& plan) : settings_(settings), plan_(plan) {}

  void review_replay(PortRef end, const PortConfig& port, const ReplayConfig& config) {
    const Framing& framing = plan_.link.framing;
    const ReplayLoop loop(framing, config, port);
    require_room_for_packet(settings_, "link.replay.buffer", loop.buffer_bytes(),
                            framing.largest_frame_bytes());
    note("link.replay.buffer", end, loop.buffer_bytes(), loop.needed_bytes(), Unit::kBytes);
    note("link.replay.frames", end, loop.buffer_frames(),
         divide_up(loop.wire_bytes(),
                   framing.frame_bytes(Opcode::kWrite, framing.mtu_bytes) + framing.gap_bytes()),
         Unit::kFullPackets);
    const Picoseconds loop_ps = loop.duration_ps(port.cable.rate);
    note("link.replay.timeout", end, loop.timeout_ps(port.cable.rate), loop_ps, Unit::kTime);
    if (config.max_age_ps)
      note("link.replay.max_age", end, *config.max_age_ps, loop_ps, Unit::kTime);
  }

  void review_credits(PortRef end, const PortConfig& port) {
    if (!plan_.model_of(end.node).follows_config) return;
    const LinkConfig& link = plan_.link;
    const std::string key = port.near.is_host ? "hca.receive_buffer" : "switch.credits.lane_buffer";
    const Bytes block_bytes = link.credit_block_bytes;
    require_room_for_packet(settings_, key, port.near.lane_blocks * block_bytes,
                            link.blocks_in(link.framing.largest_frame_bytes()) * block_bytes);
    const std::int64_t blocks = credit_loop_of(plan_, end.node, port).blocks;
    note("switch.credits.block", end, kMaxLinkWindow, blocks, Unit::kCredits);
    if (blocks <= kMaxLinkWindow)
      note(key, end, port.near.lane_blocks * block_bytes, blocks * block_bytes, Unit::kBytes);
  }

  void append_to(Findings& findings) const {
    for (const auto& [key, shortfall] : shortfalls_) {
      const auto& [end, has, needs, unit] = shortfall;
      findings.push_back(
          {"warning", key,
           fmt::format("a link can fall below line rate: {} has {}, and its round trip needs {}",
                       plan_.topology.describe_port(end), text_of(has, unit),
                       text_of(needs, unit))});
    }
  }

 private:
  enum class Unit : std::uint8_t { kBytes, kFullPackets, kCredits, kTime };

  struct Shortfall {
    PortRef end;
    std::int64_t has;
    std::int64_t needs;
    Unit unit;
  };

  static std::string text_of(std::int64_t amount, Unit unit) {
    if (unit == Unit::kTime) return format_duration(amount);
    if (unit == Unit::kBytes) return with_commas(amount) + " B";
    return unit == Unit::kCredits ? counted(amount, "credit")
                                  : "room for " + counted(amount, "full packet");
  }

  void note(const std::string& key, PortRef end, std::int64_t has, std::int64_t needs, Unit unit) {
    if (has >= needs) return;
    const Shortfall shortfall{end, has, needs, unit};
    Shortfall& worst = shortfalls_.try_emplace(key, shortfall).first->second;
    if (ratio(has, needs) < ratio(worst.has, worst.needs)) worst = shortfall;
  }

  const Settings& settings_;
  const FabricPlan& plan_;
  std::map<std::string, Shortfall> shortfalls_;
};

}  // namespace

Picoseconds switch_transit_ps(const PipelineConfig& pipeline, const LinkConfig& link,
                              const Cable& cable) {
  const Picoseconds wire_ps = time_to_send(link.framing.largest_wire_bytes(), cable.rate);
  const Picoseconds intake_ps =
      link.layer_of(cable).retry.make
          ? wire_ps
          : pipeline.intake_delay(cable.rate, cable.rate, link.framing.largest_frame_bytes(),
                                  wire_ps);
  return intake_ps + pipeline.latency_ps() + Clock(pipeline.clock).time_of(1);
}

CreditLoop::CreditLoop(const LinkConfig& link, const PortConfig& port, Picoseconds transit_ps)
    : spacing_bytes(__builtin_popcount(link.lossless_lanes) * link.credit_spacing_bytes),
      frames_in_progress_bytes(2 * link.framing.largest_wire_bytes() +
                               link.framing.credit_update_bytes()) {
  const Framing& framing = link.framing;
  const Picoseconds delays_ps = port.max_round_trip_ps() + transit_ps +
                                port.near.flow_control.latency_ps +
                                port.far.flow_control.latency_ps;
  wire_bytes = bytes_sent_in(delays_ps, port.cable.rate) + spacing_bytes + frames_in_progress_bytes;
  packets = divide_up(wire_bytes,
                      framing.frame_bytes(Opcode::kWrite, framing.mtu_bytes) + framing.gap_bytes());
  blocks = packets * link.blocks_in(framing.largest_frame_bytes());
}

void size_lane_buffers(const FabricPlan& plan, PortRef end, PortConfig& port) {
  const LinkConfig& link = plan.link;
  if (!has_ethernet_credits(link) || link.credited_lanes(port.cable) == 0) return;
  const auto size = [&](NodeId node, const PortConfig& from_node, LinkEnd& own) {
    if (own.lane_blocks != 0 || own.is_host || !plan.model_of(node).follows_config) return;
    const std::int64_t blocks = credit_loop_of(plan, node, from_node).blocks +
                                kSparePackets * link.blocks_in(link.framing.largest_frame_bytes());
    own.lane_blocks =
        std::min(std::max(blocks, count_of(kMinAutomaticLaneBytes / link.credit_block_bytes)),
                 kMaxLinkWindow);
  };
  size(end.node, port, port.near);
  size(plan.topology.link(end).peer, {port.cable, port.far, port.near}, port.far);
}

void review_link_buffers(const Settings& settings, FabricPlan& plan) {
  if (!has_ethernet_credits(plan.link) && !has_replay_buffers(plan.link)) return;
  LinkReview review(settings, plan);
  for_each_link_end(plan, [&](PortRef end, const PortConfig& port) {
    if (const auto& replay = plan.link.layer_of(port.cable).replay)
      review.review_replay(end, port, *replay);
    if (has_ethernet_credits(plan.link) && plan.link.credited_lanes(port.cable) != 0)
      review.review_credits(end, port);
  });
  review.append_to(plan.findings);
}

}  // namespace weft
