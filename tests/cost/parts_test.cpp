// The bill of materials, against arithmetic.

#include <weft/analysis/appraisal.hpp>
#include <weft/base/detail/preset.hpp>

#include "cost/appraised.hpp"

namespace weft {
namespace {

using test::Appraised;
using testing::Not;

const std::string kTwoHosts = "fabric.hosts = 2\n";

const Metric kUsersPricePerHost("cost.per_host", "A user's metric.");
const Appraisers::Entry kUsersAppraiser("per_host", [](const Appraisal& appraisal) {
  appraisal.metrics.set(kUsersPricePerHost, appraisal.metrics.at("cost.capital") /
                                                appraisal.plan.topology.host_count());
});

}  // namespace

/// There are 32 pods of 32 leaves and 32 spines, and each leaf has 32 hosts, so each tier has
/// 32,768 links. The spines' uplinks fill 512 cores of 64 ports.
TEST(BillOfMaterials, OfA32768GpuFatTreeMatchArithmetic) {
  const std::string toml = R"(
    fabric = { topology = "fat_tree", radix = 64, pods = 32, packed_core = true }
    link.length = "2m"
    override.a = { match = "spine*", link.length = "30m" }
    override.b = { match = "core*", link.length = "300m" })";
  constexpr double kTier = 32'768;
  for (const std::string level : {"packet", "flow"}) {
    const Appraised tree(toml, {"fidelity=" + level});
    EXPECT_THAT(tree.parts(),
                ElementsAre("2560 switch, 64 x 400 Gb/s", "32768 adapter, 400 Gb/s",
                            "32768 passive copper, 400 Gb/s", "65536 fibre",
                            "65536 pluggable optic, 400 Gb/s", "65536 long-reach optic, 400 Gb/s"));
    const std::map<std::string, double> counts{{"switches", 1024 + 1024 + 512},
                                               {"adapters", kTier},
                                               {"cables", 3 * kTier},
                                               {"passive_copper", kTier},
                                               {"active_copper", 0},
                                               {"fibres", 2 * kTier},
                                               {"optics", 4 * kTier},
                                               {"pluggable", 2 * kTier},
                                               {"long_reach", 2 * kTier},
                                               {"beyond_reach", 0}};
    for (const auto& [name, count] : counts) EXPECT_EQ(tree["parts." + name], count) << name;
    EXPECT_EQ(tree["cost.capital"], kTier * (5 * 1090 + 1499 + 200 + 2 * 659 + 2 * 850));
    EXPECT_NEAR(tree["power.watts"], kTier * (5 * 7.35 + 24.9 + 0.1 + 4 * 9), 1e-6);
  }
}

TEST(BillOfMaterials, CountEachPlaneAndOneAdapterForAllItsPorts) {
  const Appraised rails(R"(
    fabric = { topology = "rail", servers = 4, gpus_per_server = 2, spines = 4, planes = 2 }
    link.length = "1m")");
  EXPECT_THAT(rails.parts(), ElementsAre("8 switch, 2 x 400 Gb/s", "4 switch, 8 x 400 Gb/s",
                                         "8 adapter, 800 Gb/s", "32 passive copper, 400 Gb/s"));
  EXPECT_EQ(rails["cost.capital"], 48 * 1090 + 8 * 2248 + 32 * 200);
}

/// There are 9 groups of 4 switches. Each group has 6 links inside it, and each of the 36 pairs of
/// groups has one link.
TEST(BillOfMaterials, OfADragonflyHaveOpticsOnlyBetweenGroups) {
  EXPECT_THAT(
      Appraised("fabric = { topology = 'dragonfly', global_length = '50m' }").parts(),
      ElementsAre("36 switch, 7 x 400 Gb/s", "72 adapter, 400 Gb/s", "126 active copper, 400 Gb/s",
                  "36 fibre", "72 pluggable optic, 400 Gb/s"));
}

/// The file's delays of 50 ns and 500 ns mean cables of 9.9 m and 99 m.
TEST(BillOfMaterials, OfATopologyFileFollowItsRatesAndDelays) {
  const Appraised file("fabric.topology = 'file'", {"fabric.file=" WEFT_SOURCE_DIR
                                                    "/testbenches/scenarios/inputs/two_leaves.txt",
                                                    "cost.active_copper.reach=10m"});
  EXPECT_THAT(file.parts(),
              ElementsAre("2 switch, 4 x 100 Gb/s, 1 x 400 Gb/s", "1 switch, 2 x 400 Gb/s",
                          "8 adapter, 100 Gb/s", "8 active copper, 100 Gb/s", "2 fibre",
                          "4 pluggable optic, 400 Gb/s"));
  EXPECT_EQ(file["cost.capital"], 8 * (1090 + 1499 + 400) / 4.0 + 4 * (1090 + 659));
  EXPECT_THAT(file.findings_of("estimate"),
              HasSubstr("10 cables' lengths are inferred from delays, up to 99 m"));
}

TEST(BillOfMaterials, LeaveOutNvlinkAndTheLinksOfGpusThatShareAnAdapter) {
  EXPECT_THAT(
      Appraised("server = { gpus = 4, gpus_per_adapter = 2 }").parts(),
      ElementsAre("1 switch, 4 x 400 Gb/s", "4 adapter, 400 Gb/s", "4 active copper, 400 Gb/s"));
}

/// The 4 servers use only 4 of their 8 rails. That needs 4 leaves, each with 4 hosts and 4 uplinks,
/// and 4 spines.
TEST(BillOfMaterials, LeaveOutTheRailsThatHaveNoAdapter) {
  const Appraised rails("fabric.topology = 'rail'\nserver.gpus_per_adapter = 2");
  EXPECT_EQ(rails["parts.switches"], 8);
  EXPECT_EQ(rails["cost.capital"], (4 * 8 + 4 * 4) * 1090 + 16 * 1499 + 32 * 400);
  EXPECT_EQ(rails.findings_of("estimate"), "");
}

/// Each of the 36 switches has one host, but only every second host has an adapter.
TEST(BillOfMaterials, KeepAndTellOfSwitchesWithNoAdapterOutsideATree) {
  const Appraised dragonfly(R"(
    fabric = { topology = "dragonfly", hosts_per_switch = 1 }
    server = { gpus = 2, gpus_per_adapter = 2 })");
  EXPECT_EQ(dragonfly["parts.switches"], 36);
  EXPECT_THAT(dragonfly.findings_of("estimate"), HasSubstr("18 switches with no adapter in use"));
}

TEST(BillOfMaterials, ListEachProductWithItsPublishedPorts) {
  int products = 0;
  for (const Preset& preset : presets()) {
    for (const PresetValue& value : preset.values) {
      if (value.key != "switch.capacity" || !preset.is_product) continue;
      std::string ports = value.source;  // "64 ports of 400 Gb/s"
      ports.replace(ports.find("ports of"), 8, "x");
      for (const std::string key : {"switch.preset=", "override.o.switch.preset="}) {
        const Appraised star(kTwoHosts + "override.o = { match = 'switch0', link.length = '1m' }",
                             {"fabric.protocol=" + preset.protocol, key + preset.name});
        EXPECT_EQ(star.parts().front(), "1 switch, " + ports) << key << preset.name;
      }
      ++products;
    }
  }
  EXPECT_GE(products, 6);
}

TEST(BillOfMaterials, OfAFullSwitchAreTheSameWithItsCapacity) {
  EXPECT_THAT(Appraised("fabric.hosts = 128\nswitch.capacity = '51.2Tbps'").parts(),
              testing::Contains("1 switch, 128 x 400 Gb/s"));
}

TEST(BillOfMaterials, AreNotRoundedInJson) {
  const Workspace space;
  space.write("s.toml", kTwoHosts + "link.rate = '100Gbps'");
  auto fields = test::flatten_json(space.shell("weft check s.toml --json").out);
  EXPECT_DOUBLE_EQ(std::stod(fields.at("/tables/hardware.parts/1/watts")), 2 * 24.9 / 4);
  EXPECT_DOUBLE_EQ(std::stod(fields.at("/tables/hardware.parts/1/price")), 2 * 1499 / 4.0);
}

TEST(BillOfMaterials, OfTwoHostsAloneHaveNoSwitch) {
  const Appraised direct("fabric.topology = 'direct'");
  EXPECT_EQ(direct["cost.capital"], 2 * 1499 + 400);
  EXPECT_EQ(direct["area.buffer_mm2"], 0);
}

TEST(BillOfMaterials, ASwitchWithACapacityIsBoughtWhole) {
  const std::string alone = kTwoHosts + R"(
    link.rate = "100Gbps"
    cost = { adapter = { price_400g = 0, watts_400g = 0 }, active_copper.price_400g = 0 })";
  const auto with = [&](const std::vector<std::string>& keys) { return Appraised(alone, keys); };
  EXPECT_EQ(with({})["cost.capital"], 2 * 1090 / 4.0);
  EXPECT_EQ(with({"switch.preset=spectrum4"})["cost.capital"], 64 * 1400);
  EXPECT_EQ(with({"switch.preset=tomahawk3"})["cost.capital"], 32 * 1090);
  EXPECT_EQ(with({"switch.capacity=51.2Tbps"})["cost.capital"], 512 * 1090 / 4.0);
  EXPECT_EQ(with({"switch.capacity=51.2Tbps", "cost.switch_port.rate=800Gbps"})["cost.capital"],
            64 * 1400);
  // Too small a capacity does not make the ports in use cheaper.
  EXPECT_EQ(with({"switch.capacity=1Gbps"})["cost.capital"], 2 * 1090 / 4.0);
  // The published figures of the QM9700 and the Q3400.
  const Appraised quantum2 = with({"fabric.protocol=infiniband", "switch.preset=quantum2"});
  EXPECT_NEAR(quantum2["cost.capital"], 43'000, 32);
  EXPECT_NEAR(quantum2["power.watts"], 747, 3);
  EXPECT_NEAR(with({"fabric.protocol=infiniband", "switch.preset=quantum_x800"})["power.watts"],
              2'900, 8);
}

TEST(BillOfMaterials, PricesLieOnALineBetweenTheQuotedRatesAndInProportionOutside) {
  for (const auto& [gbps, adapter] :
       std::map<int, double>{{100, 250}, {400, 1000}, {500, 1100}, {800, 1400}, {1600, 2800}}) {
    const Appraised direct(R"(
      fabric.topology = "direct"
      [cost]
      adapter = { price_400g = 1000, price_800g = 1400 }
      active_copper = { price_400g = 0, price_800g = 0, max_rate = "2Tbps" })",
                           {fmt::format("link.rate={}Gbps", gbps)});
    EXPECT_EQ(direct["cost.capital"], 2 * adapter) << gbps;
  }
}

TEST(Cables, AreTheFirstKindThatReachesAtTheirRate) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"link.length=0m"}, "passive_copper"},
      {{"link.length=3m"}, "passive_copper"},
      {{"link.length=3.01m"}, "active_copper"},
      {{"link.length=5m"}, "active_copper"},
      {{"link.length=5.01m"}, "pluggable"},
      {{"link.length=100m"}, "pluggable"},
      {{"link.length=101m"}, "long_reach"},
      {{"link.length=2km"}, "long_reach"},
      {{"link.length=500m", "link.rate=800Gbps"}, "pluggable"},
      {{"link.length=501m", "link.rate=800Gbps"}, "long_reach"},
      {{"link.length=1m", "link.rate=800Gbps"}, "passive_copper"},
      {{"link.length=1m", "link.rate=800Gbps", "fabric.protocol=infiniband"}, "active_copper"},
      {{"link.length=1m", "link.rate=1600Gbps"}, "pluggable"},
      {{"link.length=1m", "cost.optics=lpo"}, "passive_copper"},
      {{"link.length=500m", "cost.optics=lpo"}, "lpo"},
      {{"link.length=501m", "cost.optics=lpo"}, "long_reach"},
      {{"link.length=50m", "cost.optics=lpo", "cost.lpo.reach=20m"}, "pluggable"},
      {{"link.delay=15ns"}, "passive_copper"},  // 2.97 m
      {{"link.delay=1us"}, "long_reach"},       // 198 m
      {{"link.length=3m", "link.phy_latency=1us"}, "passive_copper"}};
  for (const auto& [keys, kind] : cases) {
    const Appraised star(kTwoHosts, keys);
    const bool is_copper = kind.find("copper") != std::string::npos;
    EXPECT_EQ(star["parts." + kind], is_copper ? 2 : 4) << testing::PrintToString(keys);
    EXPECT_EQ(star["parts.beyond_reach"], 0);
  }
}

TEST(Cables, DoNotTakeAnOverridesPhyLatencyForLength) {
  const Appraised star(R"(
    link = { length = "3m", phy_latency = "10ns" }
    override.a = { match = "host[0-3]", link.phy_latency = "200ns" }
    override.b = { match = "host[3-4]", link = { phy_latency = "0ns", length = "4m" } })");
  EXPECT_EQ(star["parts.passive_copper"], 6);
  EXPECT_EQ(star["parts.active_copper"], 2);
}

/// 16 hosts, and 16 links between switches.
TEST(Cables, HaveCoPackagedOpticsOnlyAtSwitchesWhichTakeNoCopper) {
  const Appraised fabric(R"(
    fabric.topology = "leaf_spine"
    link.length = "1m"
    cost = { optics = "cpo", fibre.price = 10 })");
  EXPECT_EQ(fabric["parts.cpo"], 48);
  EXPECT_EQ(fabric["parts.pluggable"], 16);
  EXPECT_EQ(fabric["cost.capital"], 48 * (1090 + 400) + 16 * (1499 + 659) + 32 * 10);
  EXPECT_NEAR(fabric["power.watts"], 48 * (7.35 + 2.7) + 16 * (24.9 + 9), 1e-9);
}

TEST(Cables, ThatNothingReachesAreToldOfAndFailNoRun) {
  const auto result = run(R"(
    override.far = { match = "host1", link.length = "10km" }
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 1, size = "4KiB" }] })");
  EXPECT_EQ(result["parts.beyond_reach"], 1);
  EXPECT_EQ(result["parts.long_reach"], 2);
  EXPECT_THAT(result.findings_of("reach"),
              AllOf(HasSubstr("host1 port 0"), HasSubstr("10,000 m"), HasSubstr("1 cable is")));
  EXPECT_THAT(result.out, HasSubstr("no optic reaches"));
  EXPECT_EQ(result.err, "");
}

TEST(Cables, AreToldOfIfTheirLengthsAreInferredFromDelays) {
  const std::string far = "override.far = { match = 'host1', link.delay = '1us' }\n";
  EXPECT_THAT(Appraised(far).findings_of("estimate"),
              HasSubstr("1 cable's length is inferred from delays, up to 198 m"));
  const std::string near = "override.near = { match = 'host1', link.length = '1km' }\n";
  EXPECT_THAT(Appraised(near + "link.delay = '500ns'").findings_of("estimate"),
              HasSubstr("7 cables' lengths are inferred from delays, up to 99 m"));
  EXPECT_EQ(Appraised(near + "link.phy_latency = '1us'").findings_of("estimate"), "");
}

TEST(CostDefaults, AreCalledExtrapolatedBeyondTwofoldFromTheQuotedRates) {
  const auto warning_at = [](const std::string& rate) {
    return Appraised(kTwoHosts, {"link.rate=" + rate}).findings_of("estimate");
  };
  EXPECT_THAT(warning_at("25Gbps"), HasSubstr("at 25 Gb/s are extrapolated, and rougher than"));
  EXPECT_THAT(warning_at("3.2Tbps"), HasSubstr("at 3.2 Tb/s are extrapolated"));
  EXPECT_EQ(warning_at("200Gbps") + warning_at("1.6Tbps"), "");
}

TEST(CostDefaults, AreCalledRoughUntilEachThatIsUsedHasBeenChanged) {
  std::vector<std::string> keys;
  const auto rough_after = [&](const std::vector<std::string>& more) {
    keys.insert(keys.end(), more.begin(), more.end());
    return Appraised(kTwoHosts, keys).findings_of("rough");
  };
  EXPECT_THAT(rough_after({}),
              HasSubstr("more: prices (US dollars), watts, cable lengths, SRAM figures\n"));
  EXPECT_THAT(rough_after({"cost.adapter.price_400g=900", "link.length=2m"}),
              HasSubstr("more: some prices (US dollars), watts, SRAM figures\n"));
  EXPECT_THAT(rough_after({"cost.switch_port.price_400g=500", "cost.passive_copper.price_400g=90",
                           "cost.sram.mm2_per_mib=0.3", "cost.sram.overhead=1.5"}),
              HasSubstr("more: watts\n"));
  EXPECT_EQ(rough_after({"cost.switch_port.watts_400g=5", "cost.passive_copper.watts_400g=0",
                         "cost.adapter.watts_400g=20"}),
            "");
}

TEST(CostDefaults, AreMarkedInTheBillAndStaySoInAResolvedScenario) {
  const Scenario scenario = Scenario::parse(R"(
    cost = { adapter = { price_400g = 900, watts_400g = 20 }, active_copper.price_400g = 90 })");
  const Table bill = Appraised(scenario.resolved_toml()).result.tables.at(0);
  std::vector<std::string> marks;
  marks.reserve(bill.rows.size());
  for (const auto& row : bill.rows) marks.push_back(bill.columns.back().text_of(row.back()));
  EXPECT_THAT(marks, ElementsAre("default", "given", "mixed"));
}

TEST(CostKeys, ThatHaveNoEffectAreRefusedOrWarnedOf) {
  for (const std::string toml : {"cost.lpo.price_400g = 1", "cost.step.years = 3",
                                 "fabric.topology = 'direct'\ncost.sram.overhead = 3"})
    EXPECT_THAT(error_of([&] { Appraised{toml}; }), HasSubstr("has no effect while"));
  for (const std::string key :
       {"cost.optics=lpo", "cost.pluggable.price_400g=1", "cost.adapter.price_800g=1",
        "cost.switch_port.rate=800Gbps", "cost.fibre.price=1", "cost.sram.memory=1MiB"}) {
    EXPECT_THAT(Appraised(kTwoHosts, {key}).findings_of("warning"),
                HasSubstr(key.substr(0, key.find('=')) + " has no effect"));
  }
  EXPECT_THAT(Appraised("cost.sram = { node = 'n7', mm2_per_mib = 1 }").findings_of("warning"),
              HasSubstr("cost.sram.node has no effect"));
  EXPECT_THAT(
      Appraised("cost.pluggable = { price_400g = 1, watts_400g = 1 }").findings_of("warning"),
      HasSubstr("price_400g has no effect, nor has cost.pluggable.watts_400g"));
  EXPECT_EQ(Appraised("link.length = '9m'\ncost = { optics = 'lpo', lpo.price_400g = 1 }")
                .findings_of("warning"),
            "");
}

TEST(CostKeys, ForTheWrongRateNameTheOneThatApplies) {
  const auto warning_of = [](const std::string& key) {
    return Appraised("switch.preset = 'tomahawk5'", {key + "=1"}).findings_of("warning");
  };
  EXPECT_THAT(warning_of("cost.switch_port.price_400g"),
              HasSubstr("the key is cost.switch_port.price_800g"));
  EXPECT_THAT(warning_of("cost.adapter.watts_800g"),
              HasSubstr("the key is cost.adapter.watts_400g"));
  EXPECT_THAT(warning_of("cost.pluggable.price_800g"), HasSubstr("no such part"));
}

TEST(Appraisers, OfAUserAddMetricsAfterWeftsAtEitherLevel) {
  for (const std::string level : {"packet", "flow"})
    EXPECT_EQ(Appraised(kTwoHosts, {"fidelity=" + level})["cost.per_host"], 1090 + 1499 + 400);
}

TEST(CostMetrics, AreGivenByCheckAndServeSweepsAndSizing) {
  const Workspace space;
  space.write("s.toml", kTwoHosts + R"(
    traffic.t = { pattern = "shift", size = "4KiB" }
    expect."area.buffer_mm2" = { min = 10 })");
  const std::string text = space.shell("weft check s.toml").out;
  EXPECT_THAT(text, AllOf(HasSubstr("price 5,978, power 67.5 W"), HasSubstr("32 mm2 for 64 MiB"),
                          HasSubstr("twofold"), HasSubstr("active copper, 400 Gb/s")));
  auto fields = test::flatten_json(space.shell("weft check s.toml --json").out);
  EXPECT_EQ(std::stod(fields.at("/metrics/cost.capital")), 2 * (1090 + 1499 + 400));
  EXPECT_EQ(fields.at("/tables/hardware.parts/1/count"), "2");
  EXPECT_THAT(
      space.shell("weft run s.toml").out,
      AllOf(HasSubstr("  hardware     price 5,978, power 67.5 W, buffer 32 mm2; defaults may be "
                      "off 2x or more\n"),
            testing::ContainsRegex("  cost  [^\n]* to simulate"), Not(HasSubstr("active copper"))));

  space.shell("weft sweep s.toml --vary link.length=1m,50m --plot cost.capital --out sweep");
  const auto rows = space.read_csv("sweep/results.csv");
  EXPECT_EQ(std::stod(rows.at(1).at("cost.capital")) - std::stod(rows.at(0).at("cost.capital")),
            4 * 659 - 2 * 200);

  const auto sized = space.shell("weft size s.toml --find switch.buffer.size --out sized");
  ASSERT_EQ(sized.exit_status, 0) << sized.err;
  EXPECT_NEAR(space.results_in("sized/passing")["area.buffer_bytes"], 20 << 20, 0.02 * (20 << 20));
}

}  // namespace weft
