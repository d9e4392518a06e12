// Rails of three tiers, and links that flap or corrupt frames.

#include "chip/chip.hpp"

namespace weft {

TEST(Rails, ThreeTiersPutWholeServersInPodsThatCoresJoin) {
  const std::string rails =
      "fabric = { topology = 'rail', tiers = 3, servers = 10, gpus_per_server = 2, "
      "servers_per_leaf = 4, spines = 4 }";
  // One pod has 8 servers and 4 leaves, and the other has 2 servers and 2 leaves. Each pod has 4
  // spines, and each of those 4 spine positions has 4 cores.
  const Topology topology = RunPlan(Scenario::parse(rails)).fabric.topology;
  EXPECT_EQ(topology.switch_count(), 6 + 8 + 16U);
  EXPECT_EQ(topology.link_count(), 20 + 6 * 4 + 8 * 4);
  for (const auto& [destination, hops] : {std::pair(2, 2), {1, 4}, {8, 4}, {16, 6}}) {
    const auto result = run(
        rails, {fmt::format(
                   "traffic.t={{ pattern = 'flows', flows = [{{ src = 0, dst = {}, size = 1 }}] }}",
                   destination)});
    EXPECT_EQ(result["packets.data_hops"], hops);
  }
  EXPECT_THAT(refusal_of_chip(rails, {"fabric.servers_per_pod=6"}),
              HasSubstr("do not fill leaves of 4"));
}

TEST(Faults, FlapUntilTheStopOrForTheirCount) {
  const Keys keys{streams("t", {{1, 0}}),
                  "fault.f={ kind = 'link_degrade', host = 0, start = '100us', duration = '50us', "
                  "period = '200us' }"};
  const double full = 100 * kFrameBytes / (kFrameBytes + 20);
  EXPECT_NEAR(gbps_sent(run(kLossySwitch, keys), 0), full * (1 - 10 * 25 / 2000.0), 0.2);
  EXPECT_NEAR(gbps_sent(run(kLossySwitch, and_keys(keys, {"fault.f.count=4"})), 0),
              full * (1 - 4 * 25 / 2000.0), 0.2);
  EXPECT_THAT(refusal_of_chip(kLossySwitch, and_keys(keys, {"stop=none"})),
              HasSubstr("flap for ever"));
  EXPECT_THAT(refusal_of_chip(kLossySwitch, and_keys(keys, {"fault.f.period=50us"})),
              HasSubstr("must end before it begins again"));
  EXPECT_THAT(refusal_of_chip(kLossySwitch, and_keys(keys, {"stop=10s"})),
              HasSubstr("limit of 10,000 flaps"));
}

TEST(Faults, GiveOneLinkAnErrorRateForEachFrameOrBit) {
  for (const auto& [key, chance] :
       {std::pair("loss = 0.2", 0.2),
        {"bit_error_rate = 1e-5", 1 - std::pow(1 - 1e-5, 8 * kFrameBytes)}}) {
    const auto result = run(
        kLossySwitch,
        {streams("t", {{1, 0}, {3, 2}}),
         fmt::format("fault.f={{ kind = 'link_errors', host = 0, duration = '1ms', {} }}", key)});
    const double frames = result.port("switch0", 0, "PortXmitPkts") / 2;
    EXPECT_NEAR(result.port("host0", 0, "drops_link_loss"), chance * frames,
                4 * std::sqrt(chance * frames));
    EXPECT_EQ(result.port("host0", 0, "drops_link_loss"), result["drops.total"]);
  }
}

}  // namespace weft
