// Servers' presets, two tiers of NVLink, and shared adapters, through the program.

#include <set>

#include <fmt/format.h>

#include "traffic/jobs.hpp"

namespace weft {
namespace {

const std::string kAnyServers = R"(
  fabric.hosts = 16
  [traffic.job]
  pattern = "all_to_all"
  size = "16MiB"
)";

}  // namespace

/// Only the blocks for other NVLink domains go through an adapter, so the bytes sent show a
/// domain's size.
TEST(Servers, APresetGivesTheDomainUnlessTheScenarioDoes) {
  const auto domain_of = [](const std::vector<std::string>& assignments) {
    const auto result = run_job(kAnyServers, "size=9216B", assignments);
    return result["fabric.hosts"] - result["traffic.job.sent_bytes"] / 9216;
  };
  EXPECT_EQ(domain_of({"server.preset=h100"}), 8);
  EXPECT_EQ(domain_of({"server.preset=h100", "server.gpus=16"}), 16);
  EXPECT_EQ(domain_of({"server.preset=a100", "fabric.hosts=4"}), 4);
  EXPECT_EQ(domain_of({"server.preset=b200", "fabric.topology=rail", "fabric.gpus_per_server=4"}),
            4);
  EXPECT_EQ(domain_of({"server.preset=h100", "fabric.topology=rail", "fabric.gpus_per_server=1"}),
            1);
  EXPECT_EQ(domain_of({"server.preset=gb200"}), 16);
  EXPECT_EQ(domain_of({"server.preset=gb200", "fabric.topology=rail", "fabric.servers=36",
                       "fabric.gpus_per_server=4"}),
            72);
}

TEST(Servers, WarnIfAPresetsDomainShrinksToFitTheFabric) {
  const auto warnings_with = [](const std::vector<std::string>& assignments) {
    return run_job(kAnyServers, "size=9216B", assignments).findings_of("warning");
  };
  const std::string warning =
      "server.gpus: it is 72, but the fabric has only 16 hosts, so the NVLink domain has 16 GPUs";
  EXPECT_THAT(warnings_with({"server.preset=gb200", "server.gpus=72"}), HasSubstr(warning));
  EXPECT_THAT(warnings_with({"server.preset=gb200"}), HasSubstr(warning));
  EXPECT_EQ(warnings_with({"server.preset=gb200", "server.gpus=16"}), "");
  EXPECT_EQ(warnings_with({"server.preset=gb200", "fabric.hosts=72"}), "");
  EXPECT_EQ(warnings_with({"server.preset=a100", "fabric.hosts=4"}), "");
}

/// A chassis of 8 GPUs sends 8 (n - 8) / n buffers to the other chassis. Its links have the rate of
/// 8 / taper GPUs.
TEST(Servers, TheTaperLimitsWhatLeavesAChassis) {
  for (const int gpus : {32, 256}) {
    for (const int taper : {2, 4}) {
      const auto result =
          run_job(kAnyServers, "size=64MiB",
                  {"server.preset=h100", "fabric.topology=rail",
                   fmt::format("fabric.servers={}", gpus / 8), fmt::format("server.gpus={}", gpus),
                   "server.nvlink.rate=800Gbps", fmt::format("server.nvlink.taper={}", taper)});
      const double expected_ns = (64 << 20) * (gpus - 8.0) / gpus * taper / 100;
      EXPECT_GE(result["traffic.job.time_ns"], expected_ns);
      EXPECT_LE(result["traffic.job.time_ns"], 1.25 * expected_ns);
      EXPECT_EQ(result["flows.total"], 0);
    }
  }
}

TEST(Servers, GpusThatShareAnAdapterShareItsRate) {
  for (const char* keys : {"library=none", "library=nccl"}) {
    const auto result =
        run_job(kAnyServers, keys,
                {"server.preset=h100", "server.gpus_per_adapter=2", "link.rate=100Gbps"});
    std::set<int> ends;
    for (const test::CsvRow& flow : result.flows)
      ends.insert({std::stoi(flow.at("src")), std::stoi(flow.at("dst"))});
    EXPECT_THAT(ends, ElementsAre(0, 2, 4, 6, 8, 10, 12, 14)) << keys;
    const double two_halves_ns = (16 << 20) / 12.5;
    EXPECT_GE(result["traffic.job.time_ns"], two_halves_ns) << keys;
    EXPECT_LE(result["traffic.job.time_ns"], 1.3 * two_halves_ns) << keys;
    EXPECT_GT(result["traffic.job.wirebw_gbytes_per_s"], 12.5 / 1.3) << keys;
  }
}

TEST(Servers, SumsAreRightThroughSharedAdapters) {
  for (const char* algorithm : {"ring", "tree", "sharp"}) {
    const auto result =
        run_job(kAnyServers,
                fmt::format("pattern=all_reduce size=100000 verify=true algorithm={}", algorithm),
                {"server.gpus=4", "server.gpus_per_adapter=2"});
    EXPECT_EQ(result["data.checked_bytes"], 16 * 100'000) << algorithm;
    EXPECT_EQ(result["data.wrong_bytes"], 0) << algorithm;
  }
}

TEST(Servers, RefusesWhatCannotBeBuilt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"server = { gpus = 4, gpus_per_adapter = 3 }", "cannot have 3 on each adapter"},
      {"server = { preset = 'h100', nvlink.taper = 4 }", "one chassis has no second tier"},
      {"server = { gpus = 16, nvlink.chassis = 6 }", "do not fill chassis of 6"},
      {"server = { gpus = 16, nvlink = { chassis = 2, taper = 3 } }", "less than one GPU's links"},
      {"server.nvlink.reduction_rate = '1Tbps'", "a server of one GPU has no NVLink"},
      {"server = { gpus = 2, gpus_per_adapter = 2 }\ntraffic.a.pattern = 'incast'",
       "share an adapter"}};
  for (const auto& [keys, cause] : cases)
    EXPECT_THAT(refusal_of(keys + kAnyServers, ""), HasSubstr(cause));
}

}  // namespace weft
