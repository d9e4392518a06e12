// A run's vectors, replayed in another simulator.

#include "frame_tests.hpp"

namespace weft {
namespace {

const std::string kExampleFolder = WEFT_SOURCE_DIR "/examples/frame_rtl/";
const std::string kTestFolder = WEFT_SOURCE_DIR "/tests/cosim/frames/";

test::Outcome replay(const RtlProgram& program, const std::string& source,
                     const std::string& bench = "rtl.mine.replay.sv") {
  return program.shell("cd out && iverilog -g2012 -s weft_replay -o replay " + bench + " '" +
                       source + "' && vvp replay");
}

void expect_pass(const test::Outcome& outcome) {
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("weft_replay: passed"));
}

void expect_failure(const test::Outcome& outcome, const std::string& message) {
  EXPECT_NE(outcome.exit_status, 0);
  EXPECT_THAT(outcome.out, HasSubstr(message)) << outcome.err;
}

TEST(Vectors, IcarusAgreesWithARunAndCatchesAnotherDesign) {
  const ExampleDesigns program;
  program.run(program.example("marker"),
              {"rtl.mine.vectors=true", "traffic.incast.size=40KB", "rtl.mine.clock=333MHz",
               "rtl.mine.both_directions=true"});
  expect_pass(replay(program, kExampleFolder + "marking_fifo.sv"));
  expect_pass(replay(program, kExampleFolder + "marking_fifo.sv", "rtl.mine.back.replay.sv"));

  program.shell("sed 's/marked\\[EcnAt\\] = 1;//' '" + kExampleFolder +
                "marking_fifo.sv' > out/other.sv");
  expect_failure(replay(program, "other.sv"), "has only its first 15 in common");
}

TEST(Vectors, ASwitchAndAnAdapterCanBeReplayed) {
  const ExampleDesigns program;
  program.run(program.example("crossbar"), {"rtl.mine.vectors=true", "traffic.incast.size=10KB"});
  expect_pass(replay(program, kExampleFolder + "frame_crossbar.sv"));
  program.run(program.example("sender"),
              {"rtl.mine.vectors=true", "rtl.mine.inputs.count=3", "rtl.mine.patience=2000"});
  expect_pass(replay(program, kExampleFolder + "write_sender.sv"));
}

TEST(Vectors, TheBenchHasTheDesignsParameters) {
  const TestDesigns program;
  program.run(program.example("delay"),
              {"rtl.mine.vectors=true", "traffic.incast.size=1KB", "rtl.mine.design=narrow_delay"});
  expect_pass(replay(program, kExampleFolder + "delay_line.sv"));
}

const std::string kRepeated = R"(
  fabric = { topology = "single_switch", hosts = 2 }
  link = { rate = "10G", mtu = "256B" }
  traffic.one = { pattern = "incast", size = "2KB" }
  [rtl.mine]
  block = "link"
  design = "repeater"
  link = ["switch0", "host0"]
  patience = 500
  vectors = true
)";

TEST(Vectors, AFailureOnXgmiiIsFoundAtTheSameCycleAndAMendedDesignPasses) {
  const TestDesigns program;
  program.run(kRepeated);
  expect_pass(replay(program, kTestFolder + "xgmii_repeater.sv"));

  const std::string violation =
      program.run(kRepeated, {"rtl.mine.inputs.corrupt_word=100"}, Ending::kFails)
          .findings_of("violation");
  // The violation names the last completed cycle, and the replay bench names the current one.
  const int cycle = std::stoi(violation.substr(violation.find("cycle ") + 6));
  expect_failure(replay(program, kTestFolder + "xgmii_repeater.sv"),
                 fmt::format("rtl.mine.out1.hex:3: cycle {}: a bad frame", cycle + 1));

  program.shell("sed 's/words == corrupt_word/0/' '" + kTestFolder +
                "xgmii_repeater.sv' > out/mended.sv");
  expect_pass(replay(program, "mended.sv"));
}

}  // namespace
}  // namespace weft
