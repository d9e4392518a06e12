// The limits of docs/reference/limits.md.

#include <weft/base/detail/nesting.hpp>
#include <weft/fabric/topology.hpp>
#include <weft/harness/run_plan.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/sweep/sweep.hpp>

#include "inputs/refusal.hpp"

namespace weft::test {
namespace {

/// Repeats `pattern` `count` times, with the numbers from 0 in place of its "{}".
std::string repeated(const std::string& pattern, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

std::string leaf_spine(int leaves, int spines, int hosts_per_leaf) {
  return fmt::format(
      "[fabric]\ntopology = 'leaf_spine'\nleaves = {}\nspines = {}\nhosts_per_leaf = {}\n", leaves,
      spines, hosts_per_leaf);
}

}  // namespace

TEST(Limits, AllowRealUse) {
  const Topology tree = Topology::from(settings_of(
      {{"fabric.topology", "fat_tree"}, {"fabric.radix", "64"}, {"fabric.pods", "32"}}));
  EXPECT_EQ(tree.host_count(), 32'768);
  const RunPlan plan(Scenario::parse(
      "traffic.a = { pattern = 'poisson', cdf = 'cdf/percent.txt', count = 90_000_000 }",
      WEFT_SOURCE_DIR "/tests/fuzz/seeds/s.toml"));
  EXPECT_EQ(plan.sources.at(0).source->message_count(), 90'000'000);
}

TEST(Limits, OfAFabric) {
  EXPECT_THAT(refusal_of(leaf_spine(4096, 1, 65)), HasSubstr("limit of 262,144 hosts"));
  EXPECT_THAT(refusal_of(kTopologyFile, "262145 0 0"), HasSubstr("limit of 262,144 hosts"));
  EXPECT_THAT(refusal_of("fabric = { topology = 'rail', gpus_per_server = 8, servers = 4096, "
                         "servers_per_leaf = 1 }"),
              HasSubstr("limit of 32,768 switches"));
  EXPECT_THAT(refusal_of(leaf_spine(2, 1, 4096)), HasSubstr("limit of 4,096 ports"));
  EXPECT_THAT(refusal_of(leaf_spine(1024, 1024, 1)), HasSubstr("limit of 1,048,576 links"));
  EXPECT_THAT(
      refusal_of("fabric = { topology = 'fat_tree', radix = 100, protocol = 'infiniband' }"),
      HasSubstr("limit of 1 GiB"));
  EXPECT_THAT(
      refusal_of("fabric.hosts = 1025\n" + repeated("override.{0}.match = 'host{0}'\n", 1025)),
      HasSubstr("limit of 1,024 kinds"));
}

TEST(Limits, OfTraffic) {
  EXPECT_THAT(refusal_of(kTrafficFile, "20000001\n"), HasSubstr("to 20000000"));
  EXPECT_THAT(refusal_of(kTrafficFile, "Connections 20000001\n"), HasSubstr("to 20000000"));
  EXPECT_THAT(refusal_of(kTrafficFile, "MICRO\n1000001"), HasSubstr("to 1000000"));
  EXPECT_THAT(refusal_of("traffic.a = { pattern = 'poisson', count = 1_000_000_000_001 }"),
              HasSubstr("to 1000000000000"));
  EXPECT_THAT(refusal_of("traffic.a.flows = [" + repeated("{{}},", 65'537) + "]"),
              HasSubstr("limit of 65,536 listed flows"));
  EXPECT_THAT(refusal_of(repeated("{{}},", 131'073)), HasSubstr("limit of 131,072 inline tables"));
  EXPECT_THAT(refusal_of("traffic.a = { pattern = 'all_reduce', size = '16TiB', chunk = 8 }"),
              HasSubstr("2^24 chunks"));
  EXPECT_THAT(refusal_of(repeated("[traffic.{}]\n", 10'001)), HasSubstr("limit of 10,000 entries"));
  EXPECT_THAT(refusal_of("traffic.a.size = '17TiB'"), HasSubstr("to 16TiB"));
}

TEST(Limits, OfSimulatedTime) {
  EXPECT_THAT(refusal_of("stop = '1000001s'"), HasSubstr("limit of 1000000s"));
  EXPECT_THAT(refusal_of(kTrafficFile, "1\n1 0 3 9 1000001"), HasSubstr("limit of 1000000s"));
  // 125 GB take a million seconds at 1 Mb/s, without their headers.
  const std::string slow = "stop = '1us'\nlink.rate = '1Mbps'\ntraffic.a.size = ";
  EXPECT_THAT(refusal_of(slow + "'125GB'"), HasSubstr("limit of 1000000s"));
  EXPECT_EQ(run(slow + "'100GB'").status, "stopped");
}

TEST(Limits, OfFiles) {
  const Workspace space;
  const auto refusal = [&](const std::string& toml, const std::string& command) {
    space.write("s.toml", toml);
    const Outcome outcome = space.shell(command + " weft check s.toml");
    EXPECT_EQ(outcome.exit_status, 2);
    return outcome.err;
  };
  EXPECT_THAT(refusal("", "truncate -s 8388609 s.toml;"), HasSubstr("limit of 8 MiB"));
  EXPECT_THAT(refusal(kTrafficFile, "truncate -s 268435457 f;"), HasSubstr("limit of 256 MiB"));
  EXPECT_THAT(refusal("switch.sonic.qos = 'f'", "truncate -s 4194305 f;"),
              HasSubstr("limit of 4 MiB"));
  EXPECT_THAT(refusal(kTrafficFile, "ln -sf /dev/stdin f; yes '# " + std::string(200, '-') + "' |"),
              HasSubstr("limit of 64 MiB for a pipe"));
  EXPECT_THAT(refusal_of(kTrafficFile, "\n" + std::string((4 << 20) + 1, '1')),
              HasSubstr("f:2: the line is over the limit of 4 MiB"));
}

TEST(Limits, OfNesting) {
  for (const std::string& toml :
       {"a = " + std::string(17, '['), "a = " + repeated("{{ a = ", 100'000),
        repeated("a.", 200'000) + "a = 1", "[" + repeated("'a' . ", 200'000) + "a]"})
    EXPECT_THAT(refusal_of("\n" + toml), HasSubstr("s.toml:2: this has more than the limit of 16"));
  EXPECT_THAT(refusal_of("switch.sonic.qos = 'f'", "/* \" */" + std::string(17, '[')),
              HasSubstr("limit of 16"));
  EXPECT_THAT(refusal_of(kTopologyFile, "include f"), HasSubstr("follows no include"));
}

TEST(Limits, StringsAndCommentsAreNotNesting) {
  const auto error = [](const std::string& toml) {
    return error_of([&] { check_nesting("f", toml, Notation::kToml); });
  };
  const std::string deep = repeated("[.", 17);
  for (const std::string form : {"# it's {}\n", R"(a = "\"{}")", R"(a = '{}\')", "a = '''\n'{}''''",
                                 R"(a = """"{}\"""""")"}) {
    const std::string toml = fmt::format(fmt::runtime(form), deep);
    EXPECT_EQ(error(toml), "") << form;
    EXPECT_NE(error(toml + deep), "") << form;
  }
  EXPECT_EQ(error("a = [" + repeated("{}.5, ", 100) + "]"), "");
}

TEST(Limits, OfASweep) {
  const Workspace space;
  space.write("s.toml", "[traffic.a]");
  const auto refusal = [&](const std::string& flags) {
    const Outcome outcome = space.shell("weft sweep s.toml --out o " + flags);
    EXPECT_EQ(outcome.exit_status, 2);
    return outcome.err;
  };
  const std::string sizes = "--vary traffic.a.size=$(seq -s, 1000) ";
  EXPECT_THAT(refusal(sizes + "--vary fabric.hosts=$(seq -s, 2 1002)"),
              HasSubstr("limit of 1,000,000 points"));
  EXPECT_THAT(refusal(sizes + "--seeds 1001"), HasSubstr("limit of 1,000,000 runs"));
  EXPECT_THAT(space.list("."), ElementsAre("s.toml"));
}

TEST(Sweep, TellsOfEachRunThatItPrepares) {
  const Workspace space;
  space.write("s.toml", "[traffic.a]");
  std::string told;
  const Sweep sweep(
      {space.path() + "/s.toml", {}, {"link.rate=1G,2G"}, 2, {}, space.path() + "/o"},
      [&](std::size_t done, std::size_t total) { told += fmt::format("{}/{} ", done, total); });
  EXPECT_EQ(told, "1/4 2/4 3/4 4/4 ");
}

TEST(Limits, NvlinksMayNotAddUpToAnOverflow) {
  EXPECT_THAT(refusal_of(kTopologyFile,
                         "3 2 1 0 20000 H100\n2\n" + repeated("0 2 640Tbps 1ns 0\n", 20'000)),
              HasSubstr("f:4: GPU 0's NVLinks add up"));
}

TEST(Limits, AHugeListIsRefusedBeforeItIsParsed) {
  std::string list;
  for (int entry = 0; entry < 4'000'000; ++entry) list += "1,";
  EXPECT_THAT(error_of([&] { Scenario::parse("switch.pfc.priorities = [" + list + "1]"); }),
              HasSubstr("limit of 1,048,576 keys and list entries"));
}

}  // namespace weft::test
