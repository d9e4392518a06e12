// Sizes a lane's buffer under credit flow control. The buffer must hold everything that the peer
// sends until the credits for the first packet have returned.

#include <algorithm>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/fabric/detail/link_buffers.hpp>

#include "line_rate_search.hpp"

namespace weft {
namespace {

/// The memory of the bench's switch, in addition to its lane buffers.
constexpr Bytes kBenchPoolBytes = Bytes{64} << 20;

/// The terms that add up to the credit round trip, in bytes on the wire.
std::vector<LinkSizing::Term> credit_loop_terms(const LinkBench& bench) {
  const LinkConfig& link = bench.link;
  std::vector<LinkSizing::Term> terms = latency_terms(bench);
  const Picoseconds switch_ps = switch_transit_ps(bench.config.pipeline, link, bench.port.cable);
  terms.push_back({"switch", "Switch", bench.bytes_in(switch_ps),
                   format_duration(switch_ps) + " until a packet starts to leave"});
  if (const Picoseconds managers_ps =
          bench.port.near.flow_control.latency_ps + bench.port.far.flow_control.latency_ps;
      managers_ps > 0) {
    terms.push_back({"credit_managers", "Credit managers", bench.bytes_in(managers_ps),
                     format_duration(managers_ps) + " to offer a credit and to take it"});
  }
  const CreditLoop loop(link, bench.port, switch_ps);
  if (loop.spacing_bytes > 0) {
    terms.push_back({"update_spacing", "Update spacing", loop.spacing_bytes,
                     fmt::format("an interval of {} B for each lossless priority",
                                 with_commas(link.credit_spacing_bytes))});
  }
  terms.push_back({"frames_in_progress", "Frames in progress", loop.frames_in_progress_bytes,
                   "the packet itself, the credit update and a full frame before it"});
  return terms;
}

/// Chooses the block size and the number of lanes. A lane has a limited number of credits, so a
/// long credit round trip needs larger blocks. A packet takes at least one credit, so on InfiniBand
/// a still longer loop needs more lanes.
class LaneLayout {
 public:
  LaneLayout(const LinkBench& bench, Bytes loop_bytes)
      : bench_(bench), block_bytes_(bench.link.credit_block_bytes) {
    const LinkConfig& link = bench.link;
    const std::int64_t packets =
        divide_up(loop_bytes, bench.full_frame_bytes() + link.framing.gap_bytes());
    const int max_lanes = link.framing.is_infiniband() ? kNoLane : 1;
    if (packets > max_lanes * (link.max_credits() - 1)) {
      throw InputError(
          {},
          fmt::format("{} m at {} holds {}, more than {} credits for", bench.metres,
                      format_rate(static_cast<double>(bench.port.cable.rate)),
                      counted(packets, "packet"), counted(max_lanes, "lane has", "lanes have")),
          "shorten or slow the link, or raise link.mtu");
    }
    lanes_ = static_cast<int>(divide_up(packets, link.max_credits() - 1));
    packets_per_lane_ = divide_up(packets, lanes_);
    while ((packets_per_lane_ + 1) * packet_blocks() > link.max_credits())
      block_bytes_ += link.credit_block_bytes;
  }

  int lanes() const { return lanes_; }
  std::int64_t packets_per_lane() const { return packets_per_lane_; }
  Bytes block_bytes() const { return block_bytes_; }
  Bytes packet_bytes() const { return packet_blocks() * block_bytes_; }

  Assignments buffer_of(Bytes lane_bytes) const {
    const Assignments keys{fmt::format("switch.credits.block={}B", block_bytes_),
                           fmt::format("switch.credits.lane_buffer={}B", lane_bytes)};
    if (bench_.link.framing.is_infiniband())
      return keys + Assignments{fmt::format("link.qos.lanes={}", lanes_), "link.qos.high="};
    // Each credit of the three ports can take a block, rounded up to whole cells.
    const Bytes lanes_bytes =
        3 * count_of(lane_bytes / block_bytes_) * (block_bytes_ + bench_.config.buffer.cell_bytes);
    return keys + Assignments{fmt::format("switch.buffer.size={}B", kBenchPoolBytes + lanes_bytes)};
  }

 private:
  std::int64_t packet_blocks() const {
    return divide_up(bench_.link.framing.largest_frame_bytes() + bench_.link.credit_overhead_bytes,
                     block_bytes_);
  }

  const LinkBench& bench_;
  Bytes block_bytes_;
  int lanes_ = 1;
  std::int64_t packets_per_lane_ = 0;
};

}  // namespace

LinkSizing size_lane_buffer(const LinkBench& bench, Runner& runner) {
  std::vector<LinkSizing::Term> terms = credit_loop_terms(bench);
  Bytes loop_bytes = 0;
  for (const LinkSizing::Term& term : terms) loop_bytes += term.bytes;
  const LaneLayout layout(bench, loop_bytes);
  const Bytes frame_bytes = bench.link.framing.largest_frame_bytes();

  LinkSizing sizing{bench.port.cable.rate, bench.metres, layout.block_bytes(), layout.lanes()};
  sizing.formula_bytes = layout.packets_per_lane() * layout.packet_bytes();
  sizing.waste = ratio(layout.packet_bytes(), frame_bytes);
  sizing.worst_frame_bytes = frame_bytes;
  sizing.terms = std::move(terms);
  sizing.terms.push_back({"block_waste", "Whole packets and blocks",
                          sizing.lanes * sizing.formula_bytes - loop_bytes,
                          fmt::format("{} of {} B in blocks of {} B",
                                      counted(sizing.lanes * layout.packets_per_lane(), "packet"),
                                      frame_bytes, layout.block_bytes())});
  const auto buffer_of = [&](Bytes bytes) { return layout.buffer_of(bytes); };
  LineRateSearch{bench, layout.lanes(), layout.packets_per_lane(), layout.packet_bytes(), buffer_of}
      .run(sizing, runner);
  return sizing;
}

}  // namespace weft
