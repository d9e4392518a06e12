// Sizes the replay buffer of link retry. The buffer must hold everything that a port sends
// until the acknowledgement of the first packet has returned.

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/link/detail/replay_loop.hpp>

#include "line_rate_search.hpp"

namespace weft {

LinkSizing size_replay_buffer(const LinkBench& bench, Runner& runner) {
  const Framing& framing = bench.link.framing;
  const ReplayConfig& config = bench.replay().value();
  const ReplayLoop loop(framing, config, bench.port);
  const Bytes frame_bytes = framing.largest_frame_bytes();
  const std::int64_t packets =
      divide_up(loop.needed_bytes(), bench.full_frame_bytes() + framing.gap_bytes());
  if (packets > kMaxLinkWindow) {
    throw InputError(
        {},
        fmt::format("{} m at {} holds {}, more than a link retry has numbers for", bench.metres,
                    format_rate(static_cast<double>(bench.port.cable.rate)),
                    counted(packets, "packet")),
        "shorten or slow the link, or raise link.mtu");
  }

  LinkSizing sizing{bench.port.cable.rate, bench.metres, frame_bytes};
  sizing.formula_bytes = loop.needed_bytes();
  sizing.frames = loop.needed_frames();
  sizing.terms = latency_terms(bench);
  sizing.terms.push_back({"ack_spacing", "Acknowledgement spacing", config.ack_spacing_bytes,
                          "the longest that one is held back"});
  sizing.terms.push_back(
      {"frames_in_progress", "Frames in progress", loop.frames_in_progress_bytes(),
       "the packet itself, and its acknowledgement behind a full frame and a pause"});
  Bytes rest_bytes = sizing.formula_bytes;
  for (const LinkSizing::Term& term : sizing.terms) rest_bytes -= term.bytes;
  sizing.terms.push_back(
      {"next_packet", "The next packet", rest_bytes, "it starts only with room for a full one"});

  // A port in the bench's runs needs room for the longest frame of the bench's framing, though it
  // may never send one.
  const Bytes unused_bytes = bench.run_framing.largest_frame_bytes() - frame_bytes;
  const auto buffer_of = [&](Bytes bytes) {
    return Assignments{fmt::format("override.cable.link.replay.buffer={}B", bytes + unused_bytes)};
  };
  LineRateSearch{bench, 1, packets, frame_bytes, buffer_of}.run(sizing, runner);
  return sizing;
}

}  // namespace weft
