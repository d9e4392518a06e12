// The ranks' slices in timeline.json, against the arithmetic of their jobs.

#include <weft/traces/detail/timeline_file.hpp>

#include "inputs/chakra_writer.hpp"
#include "timeline/read_timeline.hpp"

namespace weft {
namespace {

using test::ReadSlice;
using test::ReadTimeline;
using test::refusal_of;
using test::timeline_of;

/// A message of n hundred bytes takes n ns to send.
const std::string kPlainSwitch = R"(
  fabric = { topology = "single_switch", hosts = 8 }
  link = { rate = "800Gbps", delay = "500ns", overhead = "1B" }
  switch.preset = "ideal"
  hca.congestion = "none"
)";

const std::string kRingOfFour =
    kPlainSwitch + "traffic.t = { pattern = 'all_reduce', ranks = [4, 5, 6, 7], size = '4MB' }\n";

/// A GPU does one operation per nanosecond, so passes take milliseconds and messages microseconds.
const std::string kTwoStages = kPlainSwitch + R"(
  [traffic.t]
  pattern = "llm"
  ranks = 2
  layers = 2
  width = 128
  heads = 8
  sequence = 64
  vocabulary = 0
  batch = 3
  gpu = { tflops = 0.002, efficiency = 0.5, memory_rate = "none" }
  parallel.pipeline = 2
)";

class RankTimeline : public testing::TestWithParam<const char*>, protected Workspace {
 protected:
  ReadTimeline traced(const std::string& toml, const std::string& options = "--trace-ranks all") {
    write("s.toml", fmt::format("fidelity = '{}'\n{}", GetParam(), toml));
    return timeline_of(*this, options);
  }

  /// At packet level, a send is over once its last packet has begun to leave.
  static std::string one_packet_sent(const std::string& name, int from_ns) {
    return fmt::format("{} {}-{}", name, from_ns, from_ns + (GetParam()[0] == 'p' ? 0 : 41));
  }
};

INSTANTIATE_TEST_SUITE_P(Level, RankTimeline, testing::Values("packet", "flow"),
                         [](const auto& level) { return level.param; });

}  // namespace

/// Each rank of a ring sends 2 (n - 1) / n of the buffer, which is 60 us, in six steps.
TEST_P(RankTimeline, ShowsACollective) {
  const ReadTimeline timeline =
      traced(kRingOfFour, "--trace-ranks 0,2-3 --set traffic.t.start=5us");
  EXPECT_THAT(timeline.processes,
              ElementsAre("t rank 0 (host4)", "t rank 2 (host6)", "t rank 3 (host7)"));
  ASSERT_EQ(timeline.slices.size(), 3U);
  for (const ReadSlice& slice : timeline.slices) {
    EXPECT_EQ(slice.name, "all_reduce");
    EXPECT_EQ(slice.args.dump(), R"({"bytes":4000000,"call":0,"group":0,"ranks":4})");
    EXPECT_EQ(slice.begin_ns, 5'000);
    EXPECT_THAT(slice.length_ns(), AllOf(testing::Gt(60'000), testing::Lt(60'100 + 6 * 1'041)));
    EXPECT_NEAR(slice.length_ns(), results_in("out")["traffic.t.time_ns"], 0.001);
  }
}

/// Each of two buckets takes 10 us to fill and 50 us to reduce, so the second waits for the first.
TEST_P(RankTimeline, ShowsTrainingThatOverlaps) {
  const ReadTimeline timeline = traced(kPlainSwitch + R"(
    [traffic.t]
    pattern = "training"
    ranks = 2
    size = "10MB"
    compute = "40us"
    backward_share = 0.5
    buckets = 2
    steps = 2
  )");
  const std::vector<ReadSlice> work = timeline.on("t rank 1 (host1)", "compute");
  const std::vector<ReadSlice> calls = timeline.on("t rank 1 (host1)", "data");
  ASSERT_EQ(work.size(), 6U);
  ASSERT_EQ(calls.size(), 4U);
  EXPECT_THAT(
      timeline.spans("t rank 1 (host1)", "compute"),
      testing::IsSupersetOf({"forward 0-20000", "backward 20000-30000", "backward 30000-40000"}));
  EXPECT_EQ(calls[0].begin_ns, 30'000);
  EXPECT_NEAR(calls[0].length_ns(), 51'500, 1'500);
  EXPECT_EQ(calls[0].args["bytes"], 5'000'000);
  EXPECT_EQ(calls[1].begin_ns, calls[0].end_ns);
  EXPECT_EQ(work[3].begin_ns, calls[1].end_ns);
  EXPECT_EQ(work[3].args["step"], 1);
  EXPECT_NEAR(calls[3].end_ns, results_in("out")["traffic.t.time_ns"], 0.001);
}

TEST_P(RankTimeline, ShowsOneForwardOneBackward) {
  const ReadTimeline timeline = traced(kTwoStages);
  // For sequence s = 64 and width h = 128: 2 s x 12 h^2 operations for the weights, and 4 s^2 h for
  // attention.
  constexpr double kForwardNs = 2 * 64 * 12 * 128 * 128 + 4 * 64 * 64 * 128;
  std::vector<std::string> passes;
  std::map<std::string, double> lengths_ns;
  for (const ReadSlice& slice : timeline.on("t rank 0 (host0)", "compute")) {
    const std::string pass = slice.name + slice.args.value("microbatch", nlohmann::json()).dump();
    if (passes.empty() || passes.back() != pass) passes.push_back(pass);
    lengths_ns[pass] += slice.length_ns();
  }
  EXPECT_THAT(passes, ElementsAre("forward0", "forward1", "backward0", "forward2", "backward1",
                                  "backward2"));
  EXPECT_NEAR(lengths_ns["forward2"], kForwardNs, 0.01);
  EXPECT_NEAR(lengths_ns["backward1"], 2 * kForwardNs, 0.01);

  const std::vector<ReadSlice> calls = timeline.on("t rank 1 (host1)", "pipeline receives");
  ASSERT_EQ(calls.size(), 3U);
  EXPECT_EQ(timeline.on("t rank 1 (host1)", "pipeline sends").size(), 3U);
  EXPECT_EQ(calls[0].name, "receive");
  EXPECT_EQ(calls[0].args["peer"], 0);
  EXPECT_EQ(calls[0].args["bytes"], 2 * 64 * 128);
  EXPECT_NEAR(calls[0].end_ns, kForwardNs + 164 + 1'041, 2);
  EXPECT_EQ(timeline.on("t rank 1 (host1)", "compute").at(0).begin_ns, calls[0].end_ns);
}

/// 4,096 B take 41 ns to leave, and land 1,041 ns after that.
TEST_P(RankTimeline, ShowsTheNodesOfAChakraTrace) {
  namespace chakra = test::chakra;
  write("t.0.et", chakra::file_of({chakra::compute(1, 30), chakra::send(2, 1, 4096).after(1),
                                   chakra::compute(3, 7).on_cpu()}));
  write("t.1.et", chakra::file_of({chakra::compute(1, 10), chakra::receive(2, 0, 4096).after(1)}));
  const ReadTimeline timeline = traced(chakra::Trace::kScenario);
  EXPECT_THAT(timeline.spans("t rank 0 (host0)", "compute"), ElementsAre("gemm 0-30000"));
  EXPECT_THAT(timeline.spans("t rank 0 (host0)", "CPU"), ElementsAre("gemm 0-7000"));
  EXPECT_THAT(timeline.spans("t rank 0 (host0)", "communication"),
              ElementsAre(one_packet_sent("out", 30'000)));
  EXPECT_THAT(timeline.spans("t rank 1 (host1)", "communication"), ElementsAre("in 10000-31082"));
  EXPECT_EQ(timeline.on("t rank 1 (host1)", "communication").at(0).args.dump(),
            R"({"bytes":4096,"kind":"receive","node":2,"peer":0,"tag":0})");
}

/// The second calc waits for the CPU. The two receives overlap, so ReadTimeline fails unless each
/// has its own row.
TEST_P(RankTimeline, ShowsAGoalSchedule) {
  write("f", R"(num_ranks 2
    rank 0 { a: calc 300
             b: calc 200
             c: send 4096b to 1 tag 7
             d: send 4096b to 1 tag 8
             c requires a
             d requires b }
    rank 1 { recv 4096b from 0 tag 7
             recv 4096b from 0 tag 8 })");
  const ReadTimeline timeline =
      traced(kPlainSwitch + "traffic.t = { pattern = 'file', file = 'f' }");
  EXPECT_THAT(timeline.spans("t rank 0 (host0)", "compute"),
              ElementsAre("calc 0-300", "calc 300-500"));
  EXPECT_THAT(timeline.spans("t rank 0 (host0)", "communication"),
              ElementsAre(one_packet_sent("send", 300), one_packet_sent("send", 500)));
  EXPECT_THAT(timeline.spans("t rank 1 (host1)", "communication"),
              ElementsAre("recv 0-1382", "recv 0-1582"));
  EXPECT_EQ(timeline.on("t rank 0 (host0)", "communication").at(1).args.dump(),
            R"({"bytes":4096,"line":5,"peer":1,"tag":8})");
}

TEST_P(RankTimeline, LeavesOpenWhatAStoppedRunWasDoing) {
  const ReadTimeline timeline = traced(kRingOfFour + "stop = '10us'");
  EXPECT_THAT(timeline.spans("t rank 0 (host4)", "collectives"), ElementsAre("all_reduce 0-inf"));
}

TEST_P(RankTimeline, ChangesNoResultAndIsRemovedByTheNextRun) {
  traced(kTwoStages);
  ASSERT_EQ(
      shell("cp -r out traced && rm traced/timeline.json && weft run s.toml --out out").exit_status,
      0);
  expect_same_files(*this, "out", "traced");
}

TEST(RankTimelines, KeepNamesAsText) {
  namespace chakra = test::chakra;
  const std::string name = "\"}],\\\n</script>\xC3\xA9";
  const chakra::Trace trace({{chakra::Node(1, 4, name + "\xFF").plus(chakra::number_field(7, 1))},
                             {chakra::compute(1, 1)}});
  trace.write("s.toml", kPlainSwitch + R"(traffic.'"}]\<' = { pattern = "file", file = "t" })");
  const ReadTimeline timeline = timeline_of(trace, "--trace-ranks 0");
  EXPECT_THAT(timeline.spans(R"("}]\< rank 0 (host0))", "compute"),
              ElementsAre(name + "\xEF\xBF\xBD 0-1000"));
}

TEST(RankTimelines, AreTheSameOnAnyNumberOfThreads) {
  const Workspace workspace;
  workspace.write("s.toml", R"(
    fabric = { topology = "fat_tree", radix = 4 }
    traffic.t = { pattern = "training", size = "200KB", compute = "700us", steps = 2, jitter = 0.1 }
  )");
  expect_same_however_run(workspace, "weft run s.toml --trace-ranks all",
                          {"--threads 2", "--partitions 4"});
}

TEST(RankTimelines, RefuseWhatIsNoRank) {
  const Workspace workspace;
  workspace.write("s.toml", kRingOfFour);
  EXPECT_THAT(refusal_of(workspace, "--trace-ranks 0-4"),
              HasSubstr("--trace-ranks: no job has a rank 4; use 0 to 3"));
  EXPECT_THAT(refusal_of(workspace, "--trace-ranks 2-1"), HasSubstr("runs backwards"));
  for (const std::string bad : {"''", "1,,2", "x", "1-", "0-1-2", "0,-1", "99999999999999999999"})
    EXPECT_THAT(refusal_of(workspace, "--trace-ranks " + bad), HasSubstr("0,4,8-11")) << bad;
  workspace.write("s.toml", "traffic.t.pattern = 'incast'");
  EXPECT_THAT(refusal_of(workspace, "--trace-ranks all"),
              HasSubstr("none of the traffic has ranks"));
}

TEST(TimelineFile, TakesNoMoreThanItHasRoomFor) {
  const Workspace workspace;
  OutputFile output(workspace.path() + "/t.json");
  TimelineFile file(output, 2);
  const TimelineFile::Process process = file.add_process("p");
  const auto first = file.begin(process, {"t", "a"}, 1'001);
  file.end(file.begin(process, {"t", "b"}, 2'000).value(), 5'000);
  EXPECT_FALSE(file.full_at_ps());
  EXPECT_FALSE(file.begin(process, {"t", "c"}, 3'000));
  file.end(first.value(), 4'000);
  file.close();
  output.commit();
  EXPECT_EQ(file.full_at_ps(), Picoseconds{3'000});
  const ReadTimeline timeline(workspace.read("t.json"));
  EXPECT_THAT(timeline.spans("p", "t"), ElementsAre("a 1-4", "b 2-5"));
  EXPECT_EQ(timeline.slices.at(0).begin_ns, 1.001);
}

}  // namespace weft
