// A design's AXI4-Lite registers, its driver, and its verdicts on frames.

#include "frame_tests.hpp"

namespace weft {
namespace {

/// Five packets go in at port 0, and five acknowledgements at port 1.
const std::string kTwoPorts = R"(
  fabric = { topology = "single_switch", hosts = 2 }
  link.rate = "25G"
  traffic.one = { pattern = "flows", verify = true, flows = [{ src = 0, dst = 1, size = "20KiB" }] }
  rtl.mine = { block = "switch", device = "switch0", clock = "250MHz", patience = 2000 })";

TEST(Registers, AUsersDriverSetsItsSwitchUpAndReadsItsCounters) {
  const TestDesigns program;
  EXPECT_EQ(program.run(kTwoPorts)["data.checked_bytes"], 20 * 1024);
  EXPECT_EQ(program.shell("cat out/rtl.mine.counters.csv").out,
            "name,address,value\nframes,0x8,5\n");
  program.run(kTwoPorts, {"rtl.mine.driver=false"}, Ending::kStalls);
}

TEST(Registers, ATableWritesAndReadsThemWithNoDriver) {
  const test::Run result = TestDesigns().run(
      kTwoPorts, {"rtl.mine.driver=false", R"(rtl.mine.registers=["0=0", "0x0 = 0x2A"])",
                  "rtl.mine.counters={ sent = 8, enable = 0 }"});
  EXPECT_THAT(result.findings_of("rtl"), HasSubstr("enable is 42, sent is 5"));
}

TEST(Registers, AnAccessThatFailsIsNamed) {
  const TestDesigns program;
  EXPECT_THAT(
      program.run(kTwoPorts, {"rtl.mine.registers=16=7"}, Ending::kFails).findings_of("violation"),
      HasSubstr("cfg_bresp is 2 for the write of 0x7 to 0x10"));
  EXPECT_THAT(
      program.run(kTwoPorts, {"rtl.mine.registers=12=7"}, Ending::kStalls).findings_of("stall"),
      HasSubstr("has had no answer on cfg_bvalid in 2,000 cycles"));
  for (const auto& [assignment, message] : std::map<std::string, std::string>{
           {"registers=5", "is not a write"},
           {"registers=0=x", "is not a whole number"},
           {"registers=256=1", "does not fit the 8 bits of cfg_awaddr"},
           {"registers=0=0x100000000", "does not fit the 32 bits of cfg_wdata"},
           {"counters.odd=2", "is inside a word"}}) {
    EXPECT_THAT(program.refusal(kTwoPorts, {"rtl.mine." + assignment}), HasSubstr(message));
  }
  const ExampleDesigns examples;
  EXPECT_THAT(examples.refusal(examples.example("delay"), {"rtl.mine.registers=0=1"}),
              HasSubstr("has no port s_axil_awvalid"));
  EXPECT_THAT(examples.refusal(examples.example("crossbar"), {"rtl.mine.driver=true"}),
              HasSubstr("has no driver for frame_crossbar"));
}

TEST(Registers, AVerdictThatIsUntrueIsABreach) {
  EXPECT_THAT(TestDesigns()
                  .run(kTwoPorts, {"rtl.mine.registers=4=3"}, Ending::kFails)
                  .findings_of("violation"),
              HasSubstr("verdict_valid[0] gave verdict 3 on a frame that had come out"));
}

TEST(Registers, TheirWritesAreAmongTheVectors) {
  const TestDesigns program;
  program.run(kTwoPorts, {"rtl.mine.vectors=true"});
  EXPECT_THAT(
      program
          .shell("cd out && iverilog -g2012 -s weft_replay -o replay rtl.mine.replay.sv "
                 "'" WEFT_SOURCE_DIR "/tests/cosim/frames/register_switch.sv' && vvp replay")
          .out,
      HasSubstr("weft_replay: passed"));
}

}  // namespace
}  // namespace weft
