// What a Chakra trace's nodes do, against arithmetic.

#include "inputs/chakra_writer.hpp"
#include "support/same_files.hpp"

namespace weft::test::chakra {
namespace {

using PairBytes = std::map<std::pair<int, int>, std::int64_t>;

PairBytes bytes_between_hosts(const Run& result) {
  PairBytes bytes;
  for (const CsvRow& flow : result.flows)
    bytes[{std::stoi(flow.at("src")), std::stoi(flow.at("dst"))}] +=
        std::stoll(flow.at("size_bytes"));
  return bytes;
}

Run collective_of_four(CommType type, std::int64_t bytes) {
  return Trace(std::vector<Nodes>(4, {collective(1, type, bytes)})).replay();
}

/// A pipeline of two stages with two ranks each. The stages pass microbatches forward and back, and
/// each runs an all-reduce per microbatch. Only dependencies order the microbatches.
std::vector<Nodes> two_stages(int microbatches, std::int64_t bytes) {
  std::vector<Nodes> ranks(4);
  for (int rank = 0; rank < 4; ++rank) {
    for (int batch = 0; batch < microbatches; ++batch) {
      const int id = 10 * batch;
      const Node sync = collective(0, kAllReduce, bytes).in_group(rank < 2 ? "1" : "2");
      const auto sync_at = [&](int at) { return sync.plus(number_field(1, at)).after(at - 1); };
      const Node out = send(id + 4, rank ^ 2, bytes).with("comm_tag", batch).after(id + 3);
      const Nodes nodes = rank < 2
                              ? Nodes{compute(id + 2, 100),
                                      sync_at(id + 3),
                                      out,
                                      receive(id + 5, rank ^ 2, bytes).with("comm_tag", batch),
                                      compute(id + 6, 100).after(id + 5),
                                      sync_at(id + 7)}
                              : Nodes{receive(id + 1, rank ^ 2, bytes).with("comm_tag", batch),
                                      compute(id + 2, 200).after(id + 1), sync_at(id + 3), out};
      ranks[rank].insert(ranks[rank].end(), nodes.begin(), nodes.end());
    }
    ranks[rank].push_back(
        metadata(0, R"([{"pg_name": "1", "ranks": [0, 1]}, {"pg_name": "2", "ranks": [2, 3]}])"));
  }
  return ranks;
}

}  // namespace

TEST(Chakra, AStreamOrThreadRunsOneNodeAtATime) {
  EXPECT_EQ(Trace({{compute(1, 3), compute(2, 4)}}).time_ns(), 7'000);
  EXPECT_EQ(Trace({{compute(1, 3), compute(2, 4).with("stream", 7)}}).time_ns(), 4'000);
  EXPECT_EQ(Trace({{compute(1, 3), compute(2, 4).with("stream", 7).after(1)}}).time_ns(), 7'000);
  const auto result = Trace({{compute(1, 3), compute(2, 4).on_cpu(), compute(3, 5).on_cpu(),
                              compute(4, 8).on_cpu().with("tid", 2)}})
                          .replay();
  EXPECT_EQ(result["traffic.t.time_ns"], 9'000);
  EXPECT_EQ(result["traffic.t.trace.compute_ns"], 3'000);
}

TEST(Chakra, TheLowestIdTakesAStreamFirstWhereverItIsInTheFile) {
  const Nodes nodes{compute(3, 10).with("stream", 1).after(1), compute(2, 5), compute(1, 1)};
  EXPECT_EQ(Trace({nodes}).time_ns(), 11'000);
}

TEST(Chakra, ControlDependenciesCountOnlyIfAskedFor) {
  const Trace sound({{compute(1, 3), compute(2, 4).with("stream", 7).controlled_by(1)}});
  EXPECT_EQ(sound.time_ns(), 4'000);
  EXPECT_EQ(sound.time_ns({"traffic.t.ctrl_deps=true"}), 7'000);
  EXPECT_EQ(Trace({{compute(1, 3).controlled_by(1).controlled_by(99)}}).time_ns(), 3'000);
}

TEST(Chakra, ARooflineGivesTheLongerOfItsTwoTimes) {
  const Trace trace({{compute(1, 0).with("num_ops", 4'000'000).with("tensor_size", 1'000'000),
                      compute(2, 50).with("num_ops", 2'000'000).with("tensor_size", 3'000'000),
                      Node(3, 2, "load").with("tensor_size", 5'000'000), compute(4, 7)}});
  EXPECT_EQ(trace.time_ns({"traffic.t.roofline.tflops=2", "traffic.t.roofline.memory_rate=8Tbps"}),
            2'000 + 3'000 + 5'000 + 7'000);
  const auto without = trace.replay();
  EXPECT_EQ(without["traffic.t.time_ns"], 57'000);
  EXPECT_THAT(without.findings_of("warning"), AllOf(HasSubstr("node 1"), HasSubstr("roofline")));
}

TEST(Chakra, CommunicationIsExposedOnlyWhileTheGpuIsIdle) {
  const auto result = Trace({{compute(1, 5), send(2, 1, 100'000).after(1), compute(3, 9).after(1)},
                             {receive(1, 0, 100'000), compute(2, 3), compute(3, 20).after(1)}})
                          .replay();
  // The last packet starts out at 5.959 us, and has landed at 7.041.
  EXPECT_NEAR(result["traffic.t.time_ns"], 7'041 + 20'000, 5);
  EXPECT_EQ(result["traffic.t.trace.compute_ns"], (14'000 + 23'000) / 2);
  EXPECT_NEAR(result["traffic.t.trace.communication_ns"], (959 + 7'041) / 2.0, 5);
  EXPECT_NEAR(result["traffic.t.trace.exposed_ns"], (0 + 4'041) / 2.0, 5);
  EXPECT_THAT(result.out, HasSubstr("a GPU computes for 18.5"));
}

TEST(Chakra, CommunicationHoldsAStreamThatItNames) {
  const auto time_ns = [](const Node& in) {
    return Trace(
               {{compute(1, 5), send(2, 1, 100).after(1)}, {in, compute(2, 10).with("stream", 7)}})
        .time_ns();
  };
  EXPECT_EQ(time_ns(receive(1, 0, 100).with("stream", 8)), 10'000);
  EXPECT_NEAR(time_ns(receive(1, 0, 100).with("stream", 7)), 16'000, 5);
}

TEST(Chakra, ASendIsMatchedByItsTagAndThenInOrder) {
  const auto time_ns = [](int first_tag, int second_tag) {
    return Trace({{send(1, 1, 100).with("comm_tag", 4), compute(2, 30),
                   send(3, 1, 100).with("comm_tag", first_tag == second_tag ? 4 : 5).after(2)},
                  {receive(1, 0, 100).with("comm_tag", first_tag),
                   receive(2, 0, 100).with("comm_tag", second_tag), compute(3, 50).after(1)}})
        .time_ns();
  };
  EXPECT_NEAR(time_ns(4, 5), 51'000, 5);
  EXPECT_NEAR(time_ns(5, 4), 81'000, 5);
  EXPECT_NEAR(time_ns(4, 4), 51'000, 5);
}

TEST(Chakra, ARankMaySendToItself) {
  const auto result = Trace({{receive(1, 0, 8), compute(2, 4).after(1).with("stream", 1),
                              compute(3, 5), send(4, 0, 8).after(3)}})
                          .replay();
  EXPECT_EQ(result["traffic.t.time_ns"], 9'000);
  EXPECT_EQ(result["flows.total"], 0);
}

TEST(Chakra, ARingWhoseRanksAllSendFirstRunsUnderEitherLibrary) {
  std::vector<Nodes> ranks;
  ranks.reserve(4);
  for (int rank = 0; rank < 4; ++rank) {
    ranks.push_back({send(1, (rank + 1) % 4, 100'000), receive(2, (rank + 3) % 4, 100'000).after(1),
                     compute(3, 7).after(2), send(4, (rank + 1) % 4, 100'000).after(3),
                     receive(5, (rank + 3) % 4, 100'000).after(4)});
  }
  const Trace ring(ranks);
  EXPECT_NEAR(ring.time_ns(), 2'041 + 7'000 + 2'041, 5);
  EXPECT_GT(ring.time_ns({"traffic.t.library=nccl"}), 11'000);
}

TEST(Chakra, EachKindOfCollectiveMovesTheBytesOfItsFormula) {
  constexpr std::int64_t kInput = 64'000;
  const std::map<CommType, std::int64_t> sent{
      {kAllReduce, 2 * 3 * kInput}, {kAllGather, 4 * 3 * kInput},      {kAllToAll, 3 * kInput},
      {kReduceScatter, 3 * kInput}, {kReduceScatterBlock, 3 * kInput}, {kBarrier, 2 * 3}};
  for (const auto& [type, bytes] : sent)
    EXPECT_EQ(collective_of_four(type, kInput)["traffic.t.sent_bytes"], bytes) << +type;

  const auto pairs_of = [](CommType type) {
    return bytes_between_hosts(collective_of_four(type, kInput));
  };
  EXPECT_EQ(pairs_of(kBroadcast),
            (PairBytes{{{0, 1}, kInput}, {{1, 2}, kInput}, {{2, 3}, kInput}}));
  EXPECT_EQ(pairs_of(kReduce), (PairBytes{{{3, 2}, kInput}, {{2, 1}, kInput}, {{1, 0}, kInput}}));
  EXPECT_EQ(pairs_of(kGather), (PairBytes{{{1, 0}, kInput}, {{2, 0}, kInput}, {{3, 0}, kInput}}));
  EXPECT_EQ(pairs_of(kScatter),
            (PairBytes{{{0, 1}, kInput / 4}, {{0, 2}, kInput / 4}, {{0, 3}, kInput / 4}}));
}

TEST(Chakra, EachKindOfCollectiveCanBeVerified) {
  Nodes nodes;
  for (std::uint8_t type = kAllReduce; type <= kBarrier; ++type)
    nodes.push_back(collective(type, static_cast<CommType>(type), 6'000));
  const auto result = Trace(std::vector<Nodes>(3, nodes)).replay({"traffic.t.verify=true"});
  EXPECT_GT(result["data.checked_bytes"], 9 * 6'000);
  EXPECT_EQ(result["data.wrong_bytes"], 0);
}

TEST(Chakra, EachRankOfAnAllToAllDealsOutItsOwnInput) {
  const Trace trace({{collective(1, kAllToAll, 9'000)},
                     {collective(1, kAllToAll, 9'000)},
                     {collective(1, kAllToAll, 18'000)}});
  EXPECT_EQ(bytes_between_hosts(trace.replay()), (PairBytes{{{0, 1}, 3'000},
                                                            {{0, 2}, 3'000},
                                                            {{1, 0}, 3'000},
                                                            {{1, 2}, 3'000},
                                                            {{2, 0}, 6'000},
                                                            {{2, 1}, 6'000}}));
}

TEST(Chakra, AnAllToAllLeavesTheConnectionsOfASendAlone) {
  // The all-to-all closes its queue pairs whenever they fall idle.
  const Trace trace({{collective(1, kAllToAll, 8), send(2, 1, 400'000)},
                     {collective(1, kAllToAll, 8), receive(2, 0, 400'000)}});
  const auto result = trace.replay({"traffic.t.library=nccl"});
  EXPECT_EQ(result["flows.completed"], result["flows.total"]);
}

TEST(Chakra, GroupsComeFromAFileOrFromAMetadataNode) {
  const auto ranks_with = [](const Nodes& more) {
    std::vector<Nodes> ranks(4, more);
    for (int rank = 0; rank < 4; ++rank)
      ranks[rank].push_back(collective(1, kBroadcast, 800).in_group(rank % 2 == 0 ? "5" : "odd"));
    return ranks;
  };
  const PairBytes expected{{{2, 0}, 800}, {{1, 3}, 800}};
  const Trace with_file(ranks_with({}));
  with_file.write("g.json", R"({"5": [2, 0], "odd": [1, 3], "unused": [0, 99]})");
  EXPECT_EQ(bytes_between_hosts(with_file.replay({"traffic.t.groups=g.json"})), expected);
  const Trace with_node(ranks_with({metadata(
      0, R"(['[{"pg_name": "0", "ranks": []}, {"pg_name": "5", "ranks": [2, 0], "size": 2},)"
         R"( {"pg_name": "odd", "ranks": [1, 3]}]'])")}));
  EXPECT_EQ(bytes_between_hosts(with_node.replay()), expected);
}

TEST(Chakra, MicrobatchesFillAPipelineThoughTheirIdsAreInTurn) {
  // The second stage is busy from the first forward pass until the last backward pass. Before and
  // after that come the first stage's passes, and sends and all-reduces of 1 or 2 us each.
  EXPECT_NEAR(Trace(two_stages(4, 8)).time_ns(), 100'000 + 4 * 200'000 + 100'000 + 8'000, 100);
}

TEST(Chakra, OneFileMayStandForEveryRank) {
  const Trace trace({{Node(1, 7, "c10d::allreduce_").on_cpu().plus(number_field(7, 2)),
                      collective(2, kAllReduce, 8'000).after(1)}});
  EXPECT_THAT(trace.refusal(),
              AllOf(HasSubstr("t.0.et: node 2 (\"sync\")"), HasSubstr("replicate = true")));
  const auto result = trace.replay({"traffic.t.replicate=true", "traffic.t.ranks=[7, 3]"});
  EXPECT_EQ(bytes_between_hosts(result), (PairBytes{{{3, 7}, 8'000}, {{7, 3}, 8'000}}));
  EXPECT_NEAR(result["traffic.t.time_ns"], 2'000 + 2 * (40 + 1'000 + 40), 5);
}

TEST(Chakra, AStragglerBeginsLate) {
  const Trace trace({{compute(1, 5)}, {compute(1, 3)}});
  EXPECT_EQ(trace.time_ns({"traffic.t.stragglers=[1]", "traffic.t.straggler_delay=10us"}), 13'000);
}

TEST(Chakra, ARunThatIsStoppedNamesANodeThatWaits) {
  const Trace trace({{compute(1, 50), send(2, 1, 8).after(1)}, {receive(6, 0, 8)}});
  EXPECT_THAT(trace.replay({"stop=10us"}).findings_of("warning"),
              AllOf(HasSubstr("rank 1 was waiting in node 6 (\"in\")"), HasSubstr("t.1.et")));
}

TEST(Chakra, TheFilesAreTheSameOnAnyThreadsAndPartitions) {
  std::vector<Nodes> ranks = two_stages(3, 300'000);
  for (Nodes& nodes : ranks) {
    for (const CommType type : {kGather, kAllToAll, kReduce, kScatter})
      nodes.push_back(collective(100 + type, type, 40'000).after(2));
  }
  const Trace trace(ranks);
  trace.write("wide.toml", R"(
    fabric = { topology = "leaf_spine", leaves = 4, spines = 2, hosts_per_leaf = 1 }
    traffic.t = { pattern = "file", file = "t" })");
  for (const std::string library : {"none", "nccl"}) {
    expect_same_however_run(trace, "weft run wide.toml --set traffic.t.library=" + library,
                            {"--threads 2", "--partitions 3"});
  }
}

}  // namespace weft::test::chakra
