// The area and energy of the switches' memories, against arithmetic.

#include "cost/appraised.hpp"

namespace weft {
namespace {

using test::Appraised;

const SwitchModels::Entry kOpaqueSwitch("opaque", [](const Settings&) { return DeviceModel{}; });

}  // namespace

TEST(SramArea, IsTheMemoryTimesTheNodesDensityAndTheOverhead) {
  const std::string toml = "switch.buffer.size = '100MiB'";
  EXPECT_DOUBLE_EQ(Appraised(toml)["area.buffer_mm2"], 100 * 0.25 * 2);
  EXPECT_DOUBLE_EQ(Appraised(toml, {"cost.sram.node=n7"})["area.buffer_mm2"], 100 * 0.32 * 2);
  EXPECT_DOUBLE_EQ(
      Appraised(toml, {"cost.sram.node=n3b", "cost.sram.overhead=1"})["area.buffer_mm2"], 24);
  EXPECT_DOUBLE_EQ(Appraised(toml, {"cost.sram.mm2_per_mib=1"})["area.buffer_mm2"], 200);
}

TEST(SramArea, IsThatOfTheLargestSwitch) {
  const Appraised fabric(R"(
    fabric.topology = "leaf_spine"
    switch.buffer.size = "8MiB"
    override.o = { match = "spine2", switch.buffer.size = "24MiB" })");
  EXPECT_EQ(fabric["area.buffer_mm2"], 12);
}

/// A leaf has 4 ports and a spine 6, each with 2 lanes.
TEST(SramArea, OnInfinibandIsThatOfTheLanesBuffersAtEitherLevel) {
  for (const std::string level : {"packet", "flow"}) {
    const Appraised fabric(R"(
      link.qos.lanes = 2
      [fabric]
      protocol = "infiniband"
      topology = "leaf_spine"
      leaves = 6
      spines = 2
      hosts_per_leaf = 2)",
                           {"fidelity=" + level});
    EXPECT_EQ(fabric["area.buffer_bytes"], 6 * 2 * 128 * 1024);
  }
}

TEST(SramArea, CountsMemoryThatTheSizeExcludes) {
  const Appraised star(R"(
    switch.buffer = { size = "1MiB", size_excludes = "reserves_and_headroom", reserved = "4KiB" }
    switch.pfc.headroom = "128KiB")");
  EXPECT_EQ(star["area.buffer_bytes"], (1024 + 8 * (4 + 128)) * 1024);
}

TEST(SramArea, AtFlowLevelIsThePresetsUnlessItIsStated) {
  const std::string toml = "switch.buffer.size = '8MiB'";
  const Appraised idle(toml, {"fidelity=flow"});
  EXPECT_EQ(idle["area.buffer_mm2"], 32);
  EXPECT_THAT(idle.findings_of("area"), HasSubstr("64 MiB, whatever the buffer keys say"));
  const Appraised stated(toml, {"fidelity=flow", "cost.sram.memory=8MiB"});
  EXPECT_EQ(stated["area.buffer_mm2"], 4);
  EXPECT_EQ(stated.findings_of("area"), "");
}

TEST(SramArea, AtFlowLevelTellsOfAnyKeyThatWouldSizeIt) {
  for (const std::string toml :
       {"fabric.protocol = 'infiniband'\nswitch.credits.lane_buffer = '16KiB'",
        "switch.buffer.size_excludes = 'reserves'",
        "switch = { preset = 'tomahawk6', buffer.reserved = '1MiB' }",
        "override.o = { match = 'switch0', switch.buffer.size = '1GiB' }"}) {
    EXPECT_THAT(Appraised(toml, {"fidelity=flow"}).findings_of("area"),
                HasSubstr("cost.sram.memory gives another"))
        << toml;
  }
  EXPECT_EQ(Appraised("switch.ecn.kmin = '1KiB'", {"fidelity=flow"}).findings_of("area"), "");
}

/// Quantum-2 has 64 ports with 8 lanes of 128 KiB. Each of Tomahawk 6's 512 ports reserves 10
/// cells beside the pool.
TEST(SramArea, OfAProductIsThatOfAllItsPortsHoweverManyHaveCables) {
  for (const std::string level : {"packet", "flow"}) {
    for (const std::string hosts : {"2", "64"}) {
      const std::vector<std::string> keys{"fidelity=" + level, "fabric.hosts=" + hosts};
      EXPECT_EQ(Appraised("fabric.protocol = 'infiniband'\nswitch.preset = 'quantum2'",
                          keys)["area.buffer_bytes"],
                64 * 8 * 128 * 1024);
      EXPECT_EQ(Appraised("switch.preset = 'tomahawk6'", keys)["area.buffer_bytes"],
                258'035'400 + 512 * 10 * 420);
    }
  }
}

TEST(SramArea, LeavesOutThePortsThatAreNotBought) {
  EXPECT_EQ(Appraised("fabric.protocol = 'infiniband'\nserver = { gpus = 4, gpus_per_adapter = 2 }")
                ["area.buffer_bytes"],
            4 * 8 * 128 * 1024);
}

TEST(SramArea, OfAUsersModelIsAbsentUnlessItIsStated) {
  const Appraised unknown("switch.model = 'opaque'");
  EXPECT_FALSE(unknown.result.metrics.find("area.buffer_mm2"));
  EXPECT_THAT(unknown.findings_of("area"), HasSubstr("switch0: the memory of its model"));
  EXPECT_EQ(Appraised("switch.model = 'opaque'\ncost.sram.memory = '6MiB'")["area.buffer_mm2"], 3);
}

/// 1,024 frames of 4,158 B cross three switches. Each frame has at most one acknowledgement, which
/// is 86 B on the wire.
TEST(SramEnergy, FollowsTheBytesWrittenAndReadAndLeavesTheRatedPowerAlone) {
  const std::string toml = R"(
    fabric.topology = "leaf_spine"
    cost.sram = { write_pj_per_byte = 3, read_pj_per_byte = 2 }
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 15, size = "4MiB" }] })";
  constexpr double kJoulesInEach = 1024 * 4158 * 5e-12;
  for (const std::string level : {"packet", "flow"}) {
    const auto result = test::run_at(level, toml);
    const auto is_of_one_switch =
        AllOf(testing::Ge(kJoulesInEach), testing::Le(kJoulesInEach * (1 + 86 / 4158.0)));
    EXPECT_THAT(result["energy.buffer_joules"] / 3, is_of_one_switch) << level;
    EXPECT_THAT(result["power.buffer_watts"] * result["time.end_ns"] * 1e-9, is_of_one_switch);
    EXPECT_EQ(result["power.watts"], Appraised(toml)["power.watts"]);
  }
}

}  // namespace weft
