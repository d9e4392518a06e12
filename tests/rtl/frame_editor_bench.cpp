#include <algorithm>
#include <deque>

#include <weft/rtl/frame_editor.hpp>

#include "stimulus.hpp"
#include "test_frames.hpp"

namespace weft::test::frame_editor_bench {
namespace {

/// The block updates the IP checksum incrementally, and the bench computes it again in full.
void stimulate(Lockstep& bench) {
  const std::size_t header_bytes = bench["header_i"].byte_count();
  std::deque<TestFrame> expected;
  while (bench.next_cycle()) {
    if (bench.was_reset()) expected.clear();
    TestFrame frame = TestFrame::packet(bench, 100, 0, 0);
    // Half of the frames get a checksum near 0 or 0xFFFF, where the update causes a carry.
    if (const std::size_t at = frame.ip() + TestFrame::kIdentification; bench.chance(0.5)) {
      frame.put(at, (frame.word(at) + frame.word(frame.ip() + TestFrame::kChecksum) + 0xFFFC +
                     bench.below(7)) %
                        0xFFFF);
      frame.seal();
    }
    frame.drive(0, bench["header_i"], 0, header_bytes);
    bench["in_valid_i"].set(bench.sometimes(0));
    bench["out_ready_i"].set(bench.sometimes(1));
    bench["marks_i"].set(bench.chance(0.5));
    bench["trims_i"].set(bench.chance(0.3));
    bench["trimmed_dscp_i"].set(bench.any("trimmed_dscp_i"));
    bench["trimmed_bytes_i"].set(TestFrame::kMinBytes + bench.up_to(1000));
    bench.settle();
    if (passes(bench, "in_valid_i", "in_ready_o")) {
      if (bench["marks_i"].get() != 0 && frame.may_be_marked()) frame.mark();
      if (bench["trims_i"].get() != 0)
        frame.relabel_as_trimmed(bench["trimmed_bytes_i"].get(),
                                 static_cast<unsigned>(bench["trimmed_dscp_i"].get()));
      expected.push_back(frame);
    }
    if (!passes(bench, "out_valid_o", "out_ready_i")) continue;
    const std::uint8_t* header = bench["header_o"].bytes();
    bench.require(std::equal(header, header + header_bytes, expected.at(0).bytes.begin()),
                  "the header is edited, and its checksum right");
    bench.cover("a mark", bench["is_marked_o"].get() != 0);
    expected.pop_front();
  }
}

const Bench<rtl::FrameEditor, WEFT_FRAME_EDITOR_VARIANTS> kBench(
    "frame_editor", stimulate, [](auto& b) {
      return std::tie(b.clk_i, b.rst_ni, b.in_valid_i, b.in_ready_o, b.header_i, b.marks_i,
                      b.trims_i, b.trimmed_dscp_i, b.trimmed_bytes_i, b.out_valid_o, b.out_ready_i,
                      b.header_o, b.is_marked_o);
    });

}  // namespace
}  // namespace weft::test::frame_editor_bench
