// RTL that takes the place of a host's adapter.

#include <sstream>

#include "frame_tests.hpp"

namespace weft {
namespace {

TEST(RtlAsAnAdapter, ASendersWritesLandInAModelledHost) {
  const ExampleDesigns program;
  const std::string scenario = program.example("sender");
  for (const std::string preset : {"ideal", "connectx7"}) {
    const test::Run result =
        program.run(scenario, {"hca.preset=" + preset, "hca.first_sequence=500"});
    EXPECT_EQ(result.status, "completed");
    EXPECT_EQ(result["rtl.landed_bytes"], 16 * 256);
    EXPECT_EQ(result["rtl.frames_in"], 16);  // each write waits for the previous acknowledgement
    EXPECT_GT(result["traffic.rtl_mine.goodput_gbps"], 0);

    std::istringstream memory(program.read("out/rtl.mine.host0.hex"));
    std::string word;
    ASSERT_TRUE(memory >> word);
    EXPECT_EQ(word, "@8000");
    int count = 0;
    for (; memory >> word; ++count)
      ASSERT_EQ(std::stoi(word, nullptr, 16), (count / 256 + count % 256) % 256) << count;
    EXPECT_EQ(count, 16 * 256);
  }
}

TEST(RtlAsAnAdapter, NeedsNoListIfAQueuePairHasOneNumberAtBothEnds) {
  const ExampleDesigns program;
  std::string scenario = program.example("sender");
  scenario.insert(scenario.find("queue_pairs"), "# ");
  const test::Run result =
      program.run(scenario, {"rtl.mine.inputs.own_qp=34", "rtl.mine.inputs.first_psn=16777210"});
  EXPECT_EQ(result["rtl.landed_bytes"], 16 * 256);
}

TEST(RtlAsAnAdapter, ItsFramesMustMatchItsQueuePairs) {
  const ExampleDesigns program;
  const std::string scenario = program.example("sender");
  const auto breach = [&](const std::string& input) {
    return program.run(scenario, {"rtl.mine.inputs." + input}, Ending::kFails)
        .findings_of("violation");
  };
  EXPECT_THAT(breach("rkey=1"), HasSubstr("has the remote key 0x1, and peer_key is 0xc0de"));
  EXPECT_THAT(breach("peer_qp=35"), HasSubstr("is for queue pair 35"));
  EXPECT_THAT(breach("own_ip=167772161"), HasSubstr("is not from host1"));
  const test::Run astray = program.run(scenario, {"rtl.mine.inputs.peer_ip=1"});
  EXPECT_EQ(astray["drops.malformed"], 1);
  EXPECT_THAT(astray.findings_of("warning"), HasSubstr("an address is no host's"));
}

const std::string kFromRequester = R"(
  fabric = { topology = "single_switch", hosts = 2 }
  link = { rate = "25G", mtu = "256B" }
  [rtl.mine]
  block = "adapter"
  design = "requester"
  device = "host1"
  clock = "100MHz"
  patience = 5000
  inputs = { messages = 40, first_opcode = 6 }
)";

TEST(RtlAsAnAdapter, LongWritesAreRepeatedAfterLossAndCanBeReadBack) {
  const TestDesigns program;
  for (const std::string loss : {"0", "0.03"}) {
    // The design asserts that what it reads is what it wrote.
    const test::Run result =
        program.run(kFromRequester, {"link.loss=" + loss, "rtl.mine.inputs.reads_back=1"});
    EXPECT_EQ(result["rtl.landed_bytes"], 40 * 612);
    EXPECT_EQ(result["drops.total"], result["drops.link_loss"]);
    EXPECT_EQ(result["drops.total"] > 0, loss != "0");
    EXPECT_THAT(result.err, HasSubstr("read 612 B back"));
  }
}

TEST(RtlAsAnAdapter, MaySendAndMayUseUc) {
  const TestDesigns program;
  const test::Run sends =
      program.run(kFromRequester, {"rtl.mine.inputs.first_opcode=0", "hca.receive_queue=2"});
  EXPECT_EQ(sends["drops.total"], 0);
  EXPECT_NEAR(sends["goodput_gbps"] * sends["time.end_ns"] / 8, 40 * 612, 1000);
  EXPECT_EQ(program.run(kFromRequester, {"rtl.mine.inputs.first_opcode=38"})["rtl.landed_bytes"],
            40 * 612);
  EXPECT_THAT(
      program.run(kFromRequester, {"link.mtu=512B"}, Ending::kFails).findings_of("violation"),
      HasSubstr("has 256 B and is not its message's last"));
}

const std::string kToResponder = R"(
  fabric = { topology = "single_switch", hosts = 3 }
  link.rate = "100G"
  [traffic.writes]
  pattern = "flows"
  flows = [{ src = 1, dst = 0, size = "1MB" }, { src = 1, dst = 0, size = "1MB", start = "100us" }]
  [rtl.mine]
  block = "adapter"
  design = "responder"
  device = "host0"
  clock = "250MHz"
)";

const std::string kListedPair = R"(
  queue_pairs = [{ number = 7, peer = "host1", peer_number = 9, peer_psn = 16777000, key = 0xBEEF, address = 0x1000 }]
  inputs = { qp = 7, peer_qp = 9, first_psn = 16777000, rkey = 0xBEEF, address = 0x1000 }
)";

TEST(RtlAsAnAdapter, AResponderTakesFlowsAtTheRateOfItsLink) {
  for (const std::string& pairs : {std::string(), kListedPair}) {
    const test::Run result = TestDesigns().run(kToResponder + pairs, {"hca.first_sequence=500"});
    EXPECT_EQ(result["flows.completed"], 2);
    EXPECT_EQ(result["retransmits.packets"], 0);
    EXPECT_NEAR(result["fct.max_ns"], 1e6 * 4178 / 4096 * 0.08 + 1000, 1000);
    EXPECT_NEAR(result["goodput_gbps"], 8 * 2e6 / (100'000 + result["fct.max_ns"]), 0.5);
  }
}

TEST(RtlAsAnAdapter, AResponderThatDoesNotAnswerIsAStall) {
  const test::Run result = TestDesigns().run(
      kToResponder + kListedPair, {"rtl.mine.inputs.rkey=1", "traffic.writes.flows.1.start=1ms"},
      Ending::kStalls);
  EXPECT_THAT(
      result.findings_of("stall"),
      AllOf(HasSubstr("responder in host0"), HasSubstr("has not answered the write from host1")));
}

TEST(RtlAsAnAdapter, AResponderMayNotAnswerBeforeItHasTheIcrc) {
  EXPECT_THAT(TestDesigns()
                  .run(kToResponder, {"rtl.mine.inputs.is_hasty=1"}, Ending::kFails)
                  .findings_of("violation"),
              HasSubstr("PSN 0, which answers a request that the design has not had whole"));
}

TEST(RtlAsAnAdapter, AResponderMayNotAcknowledgePastAGapOrLeaveAReadWithAnAcknowledgement) {
  const TestDesigns program;
  EXPECT_THAT(
      program.run(kToResponder, {"link.loss=0.03"}, Ending::kFails).findings_of("violation"),
      HasSubstr("answers a request that the design has not had"));
  EXPECT_THAT(
      program.run(kToResponder, {"traffic.writes.op=read"}, Ending::kStalls).findings_of("stall"),
      HasSubstr("has not answered the read request"));
}

TEST(RtlAsAnAdapter, OneThatRepeatsMalformedFramesIsAStall) {
  EXPECT_THAT(TestDesigns()
                  .run(kFromRequester, {"fabric.protocol=infiniband"}, Ending::kStalls)
                  .findings_of("stall"),
              HasSubstr("has sent only malformed frames"));
}

TEST(RtlAsAnAdapter, TwoDesignsCanTalk) {
  const TestDesigns program;
  const test::Run result = program.run(program.example("sender") + R"(
    [rtl.other]
    block = "adapter"
    design = "responder"
    device = "host0"
    clock = "100MHz")",
                                       {"rtl.mine.design=sender"});
  EXPECT_EQ(result["rtl.frames_out"], 2 * 16);
  EXPECT_GT(result["goodput_gbps"], 0);
}

TEST(RtlAsAnAdapter, RefusesWhatItCannotDo) {
  const TestDesigns program;
  const std::string scenario = kToResponder + kListedPair;
  const auto refusal = [&](const std::vector<std::string>& assignments) {
    return program.refusal(scenario, assignments, "run");
  };
  EXPECT_THAT(refusal({"traffic.writes.verify=true"}), HasSubstr("cannot see its memory"));
  EXPECT_THAT(refusal({"traffic.writes.flows.1.start=0us"}),
              HasSubstr("host1 has 2 flows to the design at once"));
  EXPECT_THAT(refusal({"traffic.writes.flows.1.src=0", "traffic.writes.flows.1.dst=2"}),
              HasSubstr("the traffic has a flow from it"));
  EXPECT_THAT(refusal({"rtl.mine.queue_pairs.0.peer=switch0"}),
              HasSubstr("cannot be connected to switch0"));
  EXPECT_THAT(refusal({"rtl.mine.device=switch0"}), HasSubstr("name a host"));
}

}  // namespace
}  // namespace weft
