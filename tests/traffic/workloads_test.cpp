// Schedules, triggers and SimAI's files, through the program.

#include <set>

#include <weft/traffic/detail/message_matcher.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A message of n hundred bytes takes n ns to send, and has arrived 1 us later.
const std::string kScenario = R"(
  fabric = { topology = "single_switch", hosts = 8 }
  link = { rate = "800Gbps", delay = "500ns", overhead = "1B" }
  switch.preset = "ideal"
  hca.congestion = "none"
  traffic.w = { pattern = "file", file = "w" }
)";

test::Run run_file(const std::string& text, const std::vector<std::string>& keys = {},
                   Ending expected = Ending::kPasses) {
  const Workspace space;
  space.write("w", text);
  return space.run(kScenario, keys, expected);
}

std::string refusal_of_file(const std::string& text, const std::string& flags = "") {
  const Workspace space;
  space.write("w", text);
  space.write("s.toml", kScenario);
  const test::Outcome outcome = space.shell("weft check s.toml " + flags);
  EXPECT_EQ(outcome.exit_status, 2) << text;
  return outcome.err;
}

double start_of(const test::Run& result, int source) {
  for (const auto& flow : result.flows) {
    if (flow.at("src") == std::to_string(source)) return std::stod(flow.at("start_ns"));
  }
  return -1;
}

const std::string kTwoServers =
    "7 2 2 1 8 H100\n4 5 6\n0 4 800Gbps 0.0001ms 0\n1 4 800Gbps 100ns 0\n5 2 800Gbps 100ns 0\n3 5 "
    "800Gbps 100ns 0\n"
    "0 6 100Gbps 1us 0\n1 6 100Gbps 1us 0\n2 6 100Gbps 1us 0\n3 6 100Gbps 1us 0\n";

}  // namespace

TEST(Goal, OperationsWaitForWhatTheyRequireAndForTheirCpu) {
  const auto result = run_file(
      "// a relay\r\nnum_ranks 3\r\n"
      "rank 0 { a: calc 2000\n b: calc 3000 /* the same\n cpu */ c: calc 4000 cpu 1\n s: send 8b "
      "to 1 tag 7\n s requires b\n s requires c }\n"
      "rank 1 {\n s: send 8b to 2\n r: recv 8b from -1 tag -1\n w: calc 500\n w requires r\n s "
      "irequires w\n}\n"
      "rank 2 {\n recv 8b from 1 tag 0\n}");
  EXPECT_EQ(start_of(result, 0), 5000);
  EXPECT_NEAR(start_of(result, 1), 6000, 1);
  EXPECT_NEAR(result["traffic.w.time_ns"], 7000, 1);
}

TEST(Goal, AReceiveThatNothingMatchesIsAStall) {
  const auto result = run_file(
      "num_ranks 2\nrank 0 {\nl1: send 8b to 1 tag 1\n}\nrank 1 {\nl1: recv 8b from 0 tag 2\n}", {},
      Ending::kStalls);
  EXPECT_THAT(result.findings_of("stall"), AllOf(HasSubstr("rank 1"), HasSubstr("w:6")));
}

TEST(Goal, ASendThatNothingReceivesWholeIsPointedOut) {
  const std::string sender = "num_ranks 2\nrank 0 {\nl1: send 80b to 1\n}\n";
  EXPECT_THAT(run_file(sender).findings_of("warning"), HasSubstr("w:3 was never received"));
  EXPECT_THAT(run_file(sender + "rank 1 {\nl1: recv 8b from 0\n}").findings_of("warning"),
              HasSubstr("w:3 is longer than its receive"));
  EXPECT_EQ(run_file(sender + "rank 1 {\nl1: recv 80b from 0\n}").findings_of("warning"), "");
}

TEST(Goal, ARunStopsAtTheLatestTime) {
  std::string schedule = "num_ranks 1 rank 0 {";
  for (int step = 0; step < 10'000; ++step) schedule += " calc 1000000000000";
  const auto result = run_file(schedule + "}");
  EXPECT_EQ(result.status, "stopped");
  EXPECT_EQ(result["time.end_ns"], 1e15);
}

TEST(Goal, FaultsAreRefusedAtTheirLine) {
  EXPECT_THAT(refusal_of_file("num_ranks 9"), HasSubstr("9 ranks"));
  EXPECT_THAT(refusal_of_file("num_ranks 2\nrank 0 {\nl1: send 8b to 2\n}"),
              HasSubstr("w:3: rank 2 is out of range"));
  EXPECT_THAT(refusal_of_file("num_ranks 2\nrank 0 {\nl1: calc 5\nl1 requires l2\n}"),
              HasSubstr("w:4: this rank has no label"));
  EXPECT_THAT(refusal_of_file("num_ranks 2\nrank 0 {\nl1: calc 5"), HasSubstr("ends too soon"));
  EXPECT_THAT(refusal_of_file("num_ranks 2\nrank 0 {\ncalc 5\n}", "--set traffic.w.algorithm=tree"),
              HasSubstr("no effect"));
}

TEST(HtsimTriggers, EachKindStartsItsFlows) {
  const auto result = run_file(
      "Nodes 8\nConnections 6\nTriggers 3\n"
      "0->7 id 1 start 0 size 1 send_done_trigger 1 recv_done_trigger 2\n"
      "1->7 id 2 trigger 1 size 1 recv_done_trigger 2 send_done_trigger 3\n"
      "2->7 id 3 trigger 1 size 1\n"
      "3->7 id 4 trigger 2 size 1 send_done_trigger 3\n"
      "4->7 id 5 trigger 3 size 1\n5->7 id 6 trigger 3 size 1\n"
      "trigger id 1 oneshot\ntrigger id 2 barrier count 2\ntrigger id 3 multishot");
  const std::vector<double> starts_ns{0, 2000, 2000, 3000, 4000, 5000};
  for (int host = 0; host < 6; ++host)
    EXPECT_NEAR(start_of(result, host), starts_ns[host], 1) << host;
}

TEST(HtsimTriggers, AFlowThatCouldNeverStartIsRefused) {
  const std::string header =
      "Nodes 8\nConnections 2\nTriggers 1\n0->1 start 0 size 1 send_done_trigger 1\n";
  EXPECT_THAT(refusal_of_file(header + "1->2 trigger 1 size 1\ntrigger id 1 barrier count 2"),
              HasSubstr("w:5: this flow never starts"));
  EXPECT_THAT(refusal_of_file(header + "1->2 trigger 2 size 1\ntrigger id 1 oneshot"),
              HasSubstr("w:5: trigger 2 is not defined"));
}

TEST(Ns3Rdma, SizesArePacketsAndAFlowThatOutlastsItsStopIsNamed) {
  const auto result = run_file("2\n1 0 3 100 0.001 1\n2 3 3 100 0 0.000001",
                               {"traffic.w.format=ns3_rdma", "link.mtu=1000"});
  EXPECT_EQ(result.flows.back().at("size_bytes"), "100000");
  EXPECT_EQ(start_of(result, 1), 1'000'000);
  EXPECT_THAT(result.findings_of("warning"), HasSubstr("1 flow ran on past"));
}

TEST(Simai, TheColumnAndTheSuffixPickTheGroup) {
  const auto pairs_of = [](const std::string& passes) {
    std::set<std::string> pairs;
    const auto result = run_file(
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 ep: 2 all_gpus: "
        "8\n1\nlayer\t-1 " +
        passes + " 1");
    for (const auto& flow : result.flows) {
      if (flow.at("src") == "1") pairs.insert(flow.at("dst"));
    }
    return pairs;
  };
  EXPECT_THAT(pairs_of("1 ALLTOALL 800 1 NONE 0 1 NONE 0"), ElementsAre("0"));
  EXPECT_THAT(pairs_of("1 NONE 0 1 NONE 0 1 ALLTOALL 800"), ElementsAre("3", "5", "7"));
  EXPECT_THAT(pairs_of("1 NONE 0 1 ALLTOALL_EP 800 1 NONE 0"), ElementsAre("3"));
  EXPECT_THAT(pairs_of("1 NONE 0 1 NONE 0 1 ALLTOALL_DP_EP 800"), ElementsAre("5"));
}

TEST(Simai, OnlyWeightGradientsOverlapWithComputing) {
  // Each all-reduce takes 1 us. Three are exposed; that of the second layer's weight gradients
  // overlaps with the first layer's backward pass.
  const auto result = run_file(
      "HYBRID_TRANSFORMER model_parallel_NPU_group: 2\n2\n"
      "first -1 10000 ALLREDUCE 8 10000 ALLREDUCE 8 10000 ALLREDUCE 8 100\n"
      "second -1 10000 NONE 0 10000 NONE 0 10000 ALLREDUCE 8 100\n",
      {"traffic.w.algorithm=sharp", "traffic.w.verify=true"});
  EXPECT_NEAR(result["traffic.w.step_ns"], 60'200 + 3'000, 2);
  EXPECT_NEAR(result["traffic.w.exposed_ns"], 3'000, 2);
  EXPECT_EQ(result["data.checked_bytes"], 4 * 8 * 8);
}

TEST(Simai, PipelineStagesTakeTheMicrobatchesThatTheRowsRepeat) {
  // This is the layout that SimAI's generator writes. A stage has two layers, whose rows are
  // repeated for each of eight microbatches. A layer takes 3 ms on average, and the first and last
  // rows take 7 ms together.
  std::string rows = "18\ngrad_param_compute -1 1000000 NONE 0 2000000 NONE 0 0 ALLREDUCE 800 0\n";
  for (int row = 0; row < 16; ++row)
    rows +=
        fmt::format("mlp -1 1000000 NONE 0 1000000 NONE 0 {} NONE 0 0\n", row < 2 ? 8000000 : 0);
  rows += "optimizer -1 4000000 NONE 0 0 NONE 0 0 NONE 0 0\n";
  for (const int chunks : {1, 2}) {
    const auto result = run_file(
        fmt::format("HYBRID_TRANSFORMER pp: 4 vpp: {} ga: 8 pp_comm: 1000.0\n{}", chunks, rows));
    EXPECT_NEAR(result["traffic.w.step_ns"], 7e6 + (8 + 3.0 / chunks) * 6e6, 50'000);
    EXPECT_NEAR(result["traffic.w.bubble_ns"], 3.0 / chunks * 6e6, 50'000);
    EXPECT_EQ(result["traffic.w.moved.pipeline_bytes"], 2 * 8 * 2 * (4 * chunks - 1) * 1000);
    EXPECT_EQ(result["traffic.w.moved.data_bytes"], 8 * 800);
    EXPECT_EQ(result.findings_of("warning"), "");
  }
}

TEST(Simai, RowsThatDoNotRepeatAreSharedAmongTheMicrobatches) {
  const auto result = run_file(
      "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 pp: 4 vpp: 2 ga: 5\n2\n"
      "a -1 5000000 ALLREDUCE 4000 0 NONE 0 0 NONE 0 0\nb -1 0 NONE 0 10000000 NONE 0 0 NONE 0 0");
  EXPECT_NEAR(result["traffic.w.step_ns"], (5 + 3) * 3e6, 50'000);
  EXPECT_EQ(result["traffic.w.moved.tensor_bytes"], 8 * 4000);
  EXPECT_THAT(result.findings_of("warning"),
              AllOf(HasSubstr("takes 1/5 of every row"), HasSubstr("not interleaved")));
}

TEST(Simai, WorkloadsThatDoNotFitAreRefused) {
  EXPECT_THAT(refusal_of_file("HYBRID_TRANSFORMER pp: 2 pp_comm: 1e30\n1\n"),
              HasSubstr("w:1: pp_comm is out of range"));
  EXPECT_THAT(refusal_of_file("HYBRID_TRANSFORMER all_gpus: 16\n1\n"), HasSubstr("16 GPUs"));
  EXPECT_THAT(refusal_of_file("HYBRID_TRANSFORMER model_parallel_NPU_group: 3\n1\n"),
              HasSubstr("do not divide"));
  EXPECT_THAT(refusal_of_file("MICRO\n1\na -1 1 NONE 0 1 NONE 0 1 SCATTER 8 1"),
              HasSubstr("w:3: \"SCATTER\" is no operation"));
}

TEST(Simai, ATopologysNvswitchesBecomeServers) {
  const Workspace space;
  space.write("t", kTwoServers);
  const std::string scenario =
      "fabric = { topology = 'file', file = 't' }\ntraffic.a = { pattern = 'all_gather', size = "
      "3200, ranks = [2, 3] }";
  const auto result = space.run(scenario);
  EXPECT_EQ(std::tuple(result["fabric.hosts"], result["fabric.switches"], result["fabric.links"]),
            std::tuple(4, 1, 4));
  EXPECT_EQ(result["traffic.a.time_ns"], 200 + 16);

  space.write("s.toml", scenario);
  space.write("t", std::string(kTwoServers).replace(kTwoServers.find("3 5 800"), 7, "3 5 400"));
  EXPECT_THAT(space.shell("weft check s.toml").err, HasSubstr("GPU 3's NVLink differs"));
}

TEST(Goal, ALongSendWaitsForItsReceiveAboveTheEagerLimit) {
  const std::string schedule = R"(num_ranks 2
    rank 0 {
      out: send 100000b to 1 tag 5
      after: calc 30000
      after requires out
    }
    rank 1 {
      before: calc 20000
      in: recv 100000b from -1 tag -1
      in requires before
    })";
  const auto time_ns = [&](const std::string& limit) {
    return run_file(schedule, {"traffic.w.eager_limit=" + limit})["traffic.w.time_ns"];
  };
  EXPECT_NEAR(time_ns("100000"), 1'000 + 30'000, 50);
  // The answer takes 1 us to come back.
  EXPECT_NEAR(time_ns("99999"), 20'000 + 1'000 + 1'000 + 30'000, 50);
}

TEST(Goal, TheOldestThatFitsIsMatched) {
  MessageMatcher box;
  EXPECT_FALSE(box.post_receive(0, {1, 7}));
  EXPECT_FALSE(box.post_receive(1, {MessageMatcher::kAny, 8}));
  EXPECT_FALSE(box.post_receive(2, {2, MessageMatcher::kAny}));
  EXPECT_EQ(box.deliver(10, {2, 8}), 1);
  EXPECT_EQ(box.deliver(11, {2, 8}), 2);
  EXPECT_FALSE(box.deliver(12, {2, 8}));
  EXPECT_FALSE(box.deliver(13, {3, 8}));
  EXPECT_EQ(box.post_receive(3, {MessageMatcher::kAny, 8}), 12);
  EXPECT_FALSE(box.post_receive(4, {2, 8}));
  EXPECT_EQ(box.oldest_message(), 13);
  EXPECT_EQ(box.oldest_receive(), 0);
}

TEST(HtsimMatrix, AFlowOfNoSizeIsEndless) {
  const std::string matrix = "Connections 1\n5->2 size 0 start 0\n";
  EXPECT_THAT(refusal_of_file(matrix), HasSubstr("set a top-level stop"));
  EXPECT_NEAR(run_file(matrix, {"stop=1ms"})["goodput_gbps"], 800, 2);
}

}  // namespace weft
