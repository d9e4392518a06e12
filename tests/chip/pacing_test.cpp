#include "chip/chip.hpp"

namespace weft {

TEST(PacedFlows, TakeTheirShareOfTheLinkAndLoseNoTimeToEachOther) {
  for (const std::string adapter : {"ideal", "connectx7"}) {
    const auto result =
        run(kBareSwitch, {"hca.preset=" + adapter, streams("a", {{1, 0}}, "load = 0.3"),
                          streams("b", {{1, 2}}, "load = 0.55"),
                          "traffic.c={ pattern = 'flows', op = 'read', load = 0.2, flows = [{ src "
                          "= 3, dst = 4, size = '1GB' }] }"});
    for (const auto& [port, load] : {std::pair(0, 30), {2, 55}, {3, 20}})
      EXPECT_NEAR(gbps_sent(result, port), load * kFrameBytes / (kFrameBytes + 20), 0.1) << adapter;
    EXPECT_THAT(result.findings_of("bottleneck"), HasSubstr("the offered load"));
  }
  for (const std::string pattern : {"shift", "permutation"}) {
    const auto result = run(
        kBareSwitch, {"traffic.t={ pattern = '" + pattern + "', size = '4096KB', load = 0.25 }"});
    // 999 packet times at 25 Gb/s, and about 2 us for the last packet and its acknowledgement.
    EXPECT_NEAR(result["fct.max_ns"], 999 * (kFrameBytes + 20) * 8 / 25 + 2000, 1500);
    EXPECT_NEAR(result["slowdown.min"], 1.001, 0.001);
  }
}

TEST(Sizing, FindsTheGreatestValueThatPasses) {
  const Workspace space;
  // Flow a takes 0.4 of the port, so nothing is lost while flow b's load is at most 0.6.
  space.write("s.toml", kLossySwitch +
                            "switch.buffer.egress_limit = '40KB'\nexpect.drops.total = 0\n" +
                            streams("a", {{1, 0}}, "load = 0.4") + "\n" + streams("b", {{2, 0}}));
  const auto outcome =
      space.shell("weft size s.toml --find traffic.b.load --greatest --step 0.01 --out out");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("The greatest traffic.b.load is 0.6\n"),
                                 HasSubstr("At 0.61, one step above, it fails")));
  const auto json = test::flatten_json(space.read("out/size.json"));
  EXPECT_EQ(json.at("/greatest"), "0.6");
  EXPECT_EQ(json.count("/least"), 0U);
}

}  // namespace weft
