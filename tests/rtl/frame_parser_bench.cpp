#include <deque>
#include <optional>

#include <weft/rtl/frame_parser.hpp>

#include "stimulus.hpp"
#include "test_frames.hpp"

namespace weft::test::frame_parser_bench {
namespace {

enum Kind : std::uint8_t { kPacket, kPause, kMalformed };

struct Sent {
  TestFrame frame;
  Kind kind = kPacket;
  unsigned priority = 0;
  std::uint32_t destination = 0;
  bool is_bad = false;
  std::optional<std::size_t> beat_with_gap{};
};

/// Makes a random frame. Half of the frames have one defect.
Sent make_frame(Lockstep& bench) {
  const std::size_t longest = 64UL * bench.parameter("FrameBeats");
  Sent sent;
  sent.priority = static_cast<unsigned>(bench.below(8));
  sent.destination = static_cast<std::uint32_t>(bench.up_to(UINT32_MAX));
  const std::size_t size = TestFrame::kMinBytes + bench.up_to(longest - TestFrame::kMinBytes);
  TestFrame& frame = sent.frame;
  sent.kind = bench.chance(0.2) ? kPause : kPacket;
  frame = sent.kind == kPause
              ? TestFrame::pause(bench, 1U << sent.priority, sent.destination & 0xFFFF)
              : TestFrame::packet(bench, size, sent.priority, sent.destination);
  const std::uint64_t fault = bench.below(12);
  if (fault == 0) sent.is_bad = true;
  if (fault == 1) sent.beat_with_gap = bench.below(frame.beats());
  if (fault == 2) frame.bytes.resize(1 + bench.up_to(TestFrame::kMinBytes - 2));
  if (fault == 3) frame.bytes.resize(longest + 1 + bench.up_to(130));
  if (fault == 4)
    frame.bytes[sent.kind == kPause ? bench.below(6) : frame.ip() + bench.below(20)] ^=
        static_cast<std::uint8_t>(1U << bench.below(8));
  if (fault == 5) {
    frame.put(sent.kind == kPause ? 14 : frame.ip() + TestFrame::kLength,
              frame.bytes.size() - frame.ip() + 1);
    frame.seal();
  }
  if (fault <= 5) sent.kind = kMalformed;
  return sent;
}

void check(Lockstep& bench, const Sent& sent) {
  bench.require(bench["kind_o"].get() == sent.kind, "a frame is known for what it is");
  bench.cover("a PFC frame", sent.kind == kPause);
  bench.cover("a tagged packet", sent.kind == kPacket && sent.frame.is_tagged());
  if (sent.kind == kPause) {
    bench.require(bench["pause_enabled_o"].get() == 1U << sent.priority &&
                      bench["pause_quanta_o"].field(static_cast<int>(sent.priority), 16) ==
                          (sent.destination & 0xFFFF),
                  "a pause has its time");
  } else if (sent.kind == kPacket) {
    bench.require(bench["bytes_o"].get() == sent.frame.bytes.size() &&
                      bench["priority_o"].get() == sent.priority &&
                      bench["destination_o"].get() == sent.destination &&
                      (bench["is_ecn_capable_o"].get() != 0) == (sent.frame.ecn() != 0),
                  "a packet has its fields");
  }
}

void stimulate(Lockstep& bench) {
  std::deque<Sent> frames;  // the last is being sent
  std::size_t beat = 0;
  while (bench.next_cycle()) {
    if (bench.was_reset()) {
      frames = {make_frame(bench)};
      beat = 0;
    }
    const Sent& sent = frames.back();
    const bool is_last = beat + 1 == sent.frame.beats();
    sent.frame.drive(beat, bench["beat_data_i"], 0, bench["beat_data_i"].byte_count());
    bench["beat_keep_i"].set(sent.frame.keep(beat) ^ (sent.beat_with_gap == beat ? 1 : 0));
    bench["beat_is_last_i"].set(is_last);
    bench["beat_is_bad_i"].set(is_last && sent.is_bad);
    bench["beat_valid_i"].set(bench.sometimes(0));
    bench["frame_ready_i"].set(bench.sometimes(1));
    bench.settle();
    if (passes(bench, "beat_valid_i", "beat_ready_o")) {
      beat = is_last ? 0 : beat + 1;
      if (is_last) frames.push_back(make_frame(bench));
    }
    if (!passes(bench, "frame_valid_o", "frame_ready_i")) continue;
    check(bench, frames.front());
    frames.pop_front();
  }
}

const Bench<rtl::FrameParser, WEFT_FRAME_PARSER_VARIANTS> kBench(
    "frame_parser", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.beat_valid_i, b.beat_ready_o, b.beat_data_i,
                      b.beat_keep_i, b.beat_is_last_i, b.beat_is_bad_i, b.beat_index_o,
                      b.frame_valid_o, b.frame_ready_i, b.kind_o, b.bytes_o, b.priority_o,
                      b.is_ecn_capable_o, b.destination_o, b.hash_o, b.pause_enabled_o,
                      b.pause_quanta_o);
    });

}  // namespace
}  // namespace weft::test::frame_parser_bench
