// How Chakra files are found and decoded, and the traces that are refused.

#include <filesystem>
#include <fstream>
#include <sstream>

#include "fuzz/targets.hpp"
#include "inputs/chakra_writer.hpp"

namespace weft::test::chakra {
namespace {

std::string refusal_of_ranks(const std::vector<Nodes>& ranks, const std::string& flags = "") {
  return Trace(ranks).refusal(flags);
}

std::string refusal_of_bytes(const std::string& bytes) {
  const Trace trace({});
  trace.write("t.0.et", bytes);
  return trace.refusal();
}

std::string refusal_of_groups(const std::string& json) {
  const Trace trace(std::vector<Nodes>(2, {collective(1, kAllReduce, 8).in_group("1")}));
  trace.write("g.json", json);
  return trace.refusal("--set traffic.t.groups=g.json");
}

}  // namespace

TEST(ChakraFiles, AnyOneOrTheirPrefixNamesThemAllPlainOrGzipped) {
  const Trace trace({{compute(1, 1)}, {compute(1, 2)}, {compute(1, 9)}});
  trace.write("t2.3.et", "another trace's");
  ASSERT_EQ(trace.shell("gzip t.2.et && gzip -k t.0.et && mkdir t").exit_status, 0);
  for (const std::string name : {"t", "t.1.et", "t.0.et.gz", "t.2.et.gz"})
    EXPECT_EQ(trace.time_ns({"traffic.t.file=" + name}), 9'000) << name;
  trace.write("lone.bin", file_of({compute(1, 4)}));
  EXPECT_EQ(trace.time_ns({"traffic.t.file=lone.bin", "traffic.t.format=chakra"}), 4'000);
  trace.shell("rm t.1.et");
  EXPECT_THAT(trace.refusal(), HasSubstr("t.2.et.gz: this is rank 2's file, and rank 1 has none"));
}

TEST(ChakraFiles, AResolvedScenarioRunsThemAgainAndASweepSeesAnyChange) {
  const Trace trace({{compute(1, 1)}, {compute(1, 2)}});
  ASSERT_EQ(trace.shell("weft run s.toml --out a && weft run a/scenario.toml --out b").exit_status,
            0);
  EXPECT_EQ(trace.results_in("b")["traffic.t.time_ns"], 2'000);
  const auto swept_ns = [&] {
    EXPECT_EQ(trace.shell("weft sweep s.toml --vary seed=1,2 --out swept").exit_status, 0);
    return std::stod(trace.read_csv("swept/results.csv").at(0).at("traffic.t.time_ns"));
  };
  EXPECT_EQ(swept_ns(), 2'000);
  trace.write("t.1.et", file_of({compute(1, 3)}));
  EXPECT_EQ(swept_ns(), 3'000);
}

TEST(ChakraFiles, AnAttributeMayHaveAnyTypeOfNumber) {
  const std::string eight_hundred("\x20\x03\0\0\0\0\0\0", 8);
  for (const std::string& value :
       {number_field(7, 800), number_field(11, 800), number_field(13, 800), number_field(17, 1600),
        varint(19 << 3 | 5) + eight_hundred.substr(0, 4), varint(25 << 3 | 1) + eight_hundred,
        varint(3 << 3 | 1) + std::string("\0\0\0\0\0\0\x89\x40", 8)}) {
    // The node's dependency is in protobuf's unpacked form, and the reader does not know field 99.
    const Node out = Node(2, 5, "out")
                         .with("comm_dst", 1)
                         .attribute("comm_size", value)
                         .plus(number_field(5, 0) + bytes_field(99, "later"));
    const auto result = Trace({{compute(0, 3), out}, {receive(1, 0, 800)}}).replay();
    EXPECT_EQ(result["traffic.t.sent_bytes"], 800);
    EXPECT_NEAR(result["traffic.t.time_ns"], 3'000 + 8 + 1'000 + 8, 1);
  }
}

TEST(ChakraFiles, DamageIsRefusedAtItsRecord) {
  const std::string whole = file_of({compute(1, 1), compute(2, 1)});
  EXPECT_THAT(refusal_of_bytes(""), HasSubstr("t.0.et: the file is empty"));
  EXPECT_THAT(refusal_of_bytes(file_of({})), HasSubstr("no nodes"));
  EXPECT_THAT(refusal_of_bytes(whole.substr(0, whole.size() - 1)),
              HasSubstr("t.0.et: record 3, at byte 21: the file ends in the middle"));
  EXPECT_THAT(refusal_of_bytes(whole.substr(8)),
              HasSubstr("record 1, at byte 0: it is not the GlobalMetadata"));
  EXPECT_THAT(refusal_of_bytes(whole + record("\x12\x7F")),
              HasSubstr("record 4, at byte 34: it is not a protobuf"));
  EXPECT_THAT(refusal_of_bytes(whole + record(number_field(2, 1))),
              HasSubstr("field 2 has the wrong type"));
  const Trace trace({{compute(1, 1)}});
  trace.shell("gzip t.0.et && truncate -s -4 t.0.et.gz");
  EXPECT_THAT(trace.refusal(), HasSubstr("gzip data is damaged or cut short"));
}

TEST(ChakraFiles, ANodeThatMakesNoSenseIsNamed) {
  const auto refusal = [](const Node& node) { return refusal_of_ranks({{node}, {}}); };
  EXPECT_THAT(refusal(Node(4, 8, "x")), HasSubstr("t.0.et: node 4 (\"x\"): its type 8 is unknown"));
  EXPECT_THAT(refusal(Node(4, 5, "x").with("comm_size", 8)), HasSubstr("no comm_dst"));
  EXPECT_THAT(refusal(send(4, 1, 8).with("comm_src", 1)), HasSubstr("the file of rank 0"));
  EXPECT_THAT(refusal(send(4, 1, -8)), HasSubstr("comm_size of -8 is out of range"));
  EXPECT_THAT(refusal(Node(4, 7, "x").with("comm_size", 8)), HasSubstr("no comm_type"));
  EXPECT_THAT(refusal(collective(4, kBarrier, 0).with("comm_type", 10)), HasSubstr("use 0 to 9"));
  EXPECT_THAT(refusal(compute(4, 1).attribute("stream", bytes_field(29, "7"))),
              HasSubstr("stream is not a number"));
  EXPECT_THAT(refusal(metadata(4, "[{'pg_name': 1}]")),
              HasSubstr("not a JSON list of process groups"));
  EXPECT_THAT(refusal_of_ranks({{compute(4, 1), compute(4, 1)}}), HasSubstr("the same id"));
}

TEST(ChakraFiles, ANameStaysText) {
  const Node odd = Node(1, 4, std::string("{0}\x1b[2J\0\xff \u00e9", 12)).with("num_ops", 1);
  EXPECT_THAT(Trace({{odd}}).replay().findings_of("warning"),
              HasSubstr("(\"{0}?[2J?\ufffd \u00e9\")"));
}

TEST(ChakraFiles, AKeyThatWouldDoNothingIsRefused) {
  const Trace trace({{compute(1, 1)}});
  for (const std::string key : {"steps=2", "eager_limit=1KiB", "roofline.tflops=5"})
    EXPECT_THAT(trace.refusal("--set traffic.t." + key), HasSubstr("no effect")) << key;
  trace.write("g.json", "{}");
  EXPECT_THAT(trace.replay({"traffic.t.groups=g.json"}).findings_of("warning"),
              HasSubstr("the groups file is not used"));
  trace.write("goal", "num_ranks 1 rank 0 { calc 1 }");
  EXPECT_THAT(trace.refusal("--set traffic.t.file=goal --set traffic.t.replicate=true"),
              HasSubstr("no effect on a file in goal format"));
}

TEST(ChakraFiles, BadGroupsAreRefused) {
  EXPECT_THAT(refusal_of_groups("{\n\"1\": [0, 1],\n}"),
              HasSubstr("g.json:3: this is not valid JSON"));
  EXPECT_THAT(refusal_of_groups("[[0, 1]]"), HasSubstr("not a JSON object"));
  EXPECT_THAT(refusal_of_groups(R"({"1": [0, -1]})"), HasSubstr("not a list of ranks"));
  EXPECT_THAT(refusal_of_groups(R"({"1": [0, 1, 0]})"), HasSubstr("lists rank 0 twice"));
  EXPECT_THAT(refusal_of_groups(R"({"2": [0, 1]})"), HasSubstr("its group \"1\" is not defined"));
  EXPECT_THAT(refusal_of_groups(R"({"1": [0]})"),
              HasSubstr("t.1.et: node 1 (\"sync\"): rank 1 is not in"));
  EXPECT_THAT(refusal_of_groups(R"({"1": [0, 1, 2]})"),
              HasSubstr("waits for rank 2, and the trace has 2 ranks"));
  EXPECT_THAT(refusal_of_ranks({{metadata(1, R"([{"pg_name": "1", "ranks": [0]}])")},
                                {metadata(1, R"([{"pg_name": "1", "ranks": [1, 0]}])")}}),
              HasSubstr("defined twice"));
}

TEST(ChakraDeadlock, AMissingDependencyOrACycleNamesTheNodeThatWaits) {
  EXPECT_THAT(
      refusal_of_ranks({{compute(1, 1)}, {compute(3, 1).after(2)}}),
      HasSubstr("t.1.et: node 3 (\"gemm\"): it waits for node 2, which is not in the file"));
  EXPECT_THAT(refusal_of_ranks({{compute(1, 1).after(1)}}), HasSubstr("it waits for itself"));
  // Node 9 waits too, but is not in the cycle.
  EXPECT_THAT(
      refusal_of_ranks({{compute(1, 1), compute(2, 1).after(1).after(3), compute(3, 1).after(2),
                         compute(9, 1).after(3)}}),
      HasSubstr("node 3 (\"gemm\"): it waits for node 2 (\"gemm\"), which through a cycle"));
  EXPECT_THAT(refusal_of_ranks({{receive(1, 0, 8), send(2, 0, 8).after(1)}}),
              HasSubstr("node 1 (\"in\"): it waits for a send from its own rank"));
}

TEST(ChakraDeadlock, ASendOrReceiveWithoutItsMatchIsNamed) {
  EXPECT_THAT(
      refusal_of_ranks({{send(1, 1, 8), send(2, 1, 8)}, {receive(1, 0, 8)}}),
      HasSubstr("t.0.et: node 2 (\"out\"): it waits for a receive with tag 0 that rank 1 never"));
  EXPECT_THAT(refusal_of_ranks(
                  {{send(1, 1, 8).with("comm_tag", 4)}, {receive(7, 0, 8).with("comm_tag", 3)}}),
              HasSubstr("t.1.et: node 7 (\"in\"): it waits for a send with tag 3"));
  EXPECT_THAT(refusal_of_ranks({{receive(1, 5, 8)}, {}}), HasSubstr("waits for rank 5"));
  EXPECT_THAT(refusal_of_ranks({{send(1, 1, 9)}, {receive(1, 0, 8)}}), HasSubstr("it takes 8 B"));
  EXPECT_THAT(refusal_of_ranks({{send(1, 1, 8)}}, "--set traffic.t.replicate=true"),
              HasSubstr("cannot be the same on every rank"));
}

TEST(ChakraDeadlock, RanksThatDisagreeOnACollectiveAreNamed) {
  const Node sum = collective(1, kAllReduce, 64);
  EXPECT_THAT(
      refusal_of_ranks({{sum}, {sum, collective(2, kBarrier, 0)}}),
      HasSubstr(
          "t.1.et: node 2 (\"sync\"): it is collective 2 of its group, and waits for rank 0"));
  EXPECT_THAT(refusal_of_ranks({{sum}, {collective(5, kAllGather, 64)}}),
              AllOf(HasSubstr("t.1.et: node 5"), HasSubstr("another kind")));
  EXPECT_THAT(refusal_of_ranks({{sum}, {collective(5, kAllReduce, 32)}}),
              HasSubstr("has 32 B and not 64"));
}

TEST(ChakraDeadlock, CallsInCrossedOrderAreNamed) {
  const Node groups =
      metadata(0, R"([{"pg_name": "a", "ranks": []}, {"pg_name": "b", "ranks": []}])");
  const auto calls = [&](const std::string& first, const std::string& second) {
    return Nodes{groups, collective(1, kBarrier, 0).in_group(first), compute(2, 1).after(1),
                 collective(3, kBarrier, 0).in_group(second).after(2)};
  };
  EXPECT_THAT(
      refusal_of_ranks({calls("a", "b"), calls("b", "a")}),
      AllOf(HasSubstr("t.0.et: node 1 (\"sync\"): it waits for node 3 (\"sync\") of "),
            HasSubstr("t.1.et, which never starts because node 1 (\"sync\") there waits too")));
  EXPECT_THAT(refusal_of_ranks({{receive(1, 1, 8), send(2, 1, 8).after(1)},
                                {receive(4, 0, 8), send(5, 0, 8).after(4)}}),
              HasSubstr("t.0.et: node 1 (\"in\"): it waits for node 5 (\"out\")"));
}

TEST(ChakraLimits, ATracePastOneIsRefused) {
  EXPECT_THAT(refusal_of_bytes(file_of({}) + varint((16 << 20) + 1)), HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(refusal_of_bytes(std::string(20, '\xff')), HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(refusal_of_ranks({{compute(1, ~0ULL)}}), HasSubstr("limit of 500,000 seconds"));
  EXPECT_THAT(refusal_of_ranks(std::vector<Nodes>(2, {collective(1, kAllGather, 1LL << 44)})),
              HasSubstr("limit of 16 TiB"));
  EXPECT_THAT(refusal_of_ranks(std::vector<Nodes>(9, {compute(1, 1)})),
              HasSubstr("9 ranks, and there are 8 hosts"));

  Nodes many;
  for (int id = 0; id <= 10'000; ++id) many.push_back(compute(id, 1));
  const Trace trace({many});
  EXPECT_THAT(
      trace.refusal(
          "--set fabric.hosts=1000 --set switch.buffer.size=1GiB --set traffic.t.replicate=true"),
      HasSubstr("limit of 10,000,000 nodes"));
  trace.shell("truncate -s 1025M t.0.et");
  EXPECT_THAT(trace.refusal(), HasSubstr("limit of 1 GiB"));
}

TEST(ChakraLimits, AFileOfTooManyNodesOrTooMuchJsonIsRefused) {
  std::string bytes = file_of({});
  for (int id = 0; id <= 2'000'000; ++id) bytes += record(number_field(1, id));
  EXPECT_THAT(refusal_of_bytes(bytes), HasSubstr("limit of 2,000,000 nodes"));
  EXPECT_THAT(refusal_of_ranks({{metadata(1, "pg_name" + std::string(4 << 20, ' '))}}),
              HasSubstr("bytes of JSON"));
}

TEST(ChakraLimits, GzipDoesNotGetRoundTheLimitOnBytes) {
  const Trace trace({});
  trace.write("head", file_of({}));
  trace.write("fill", std::string(15 << 20, 'x'));
  // Gzip files can be concatenated, so the 15 MiB of filler is compressed only once.
  std::string command = "gzip head fill && cat head.gz";
  for (int id = 1; id <= 70; ++id) {
    const std::string start = number_field(1, id) + varint(99 << 3 | 2) + varint(15 << 20);
    trace.write(fmt::format("n{}", id), varint(start.size() + (15 << 20)) + start);
    command += fmt::format(" n{}.gz fill.gz", id);
  }
  ASSERT_EQ(trace.shell("gzip n* && " + command + " >t.0.et.gz").exit_status, 0);
  EXPECT_THAT(trace.refusal(), HasSubstr("limit of 1 GiB"));
}

TEST(ChakraFiles, TheFuzzersSeedsAreRead) {
  int seeds = 0;
  for (const auto& seed :
       std::filesystem::directory_iterator(WEFT_SOURCE_DIR "/tests/fuzz/seeds/chakra")) {
    std::ostringstream bytes;
    bytes << std::ifstream(seed.path(), std::ios::binary).rdbuf();
    EXPECT_THAT(fuzz_targets().at("chakra")(bytes.str()), HasSubstr("a trace of")) << seed.path();
    ++seeds;
  }
  EXPECT_GT(seeds, 0);
}

}  // namespace weft::test::chakra
