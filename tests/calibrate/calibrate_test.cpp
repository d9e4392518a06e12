// `weft calibrate`, on logs made from runs whose true parameters are known.

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/base/units.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using Flat = std::map<std::string, std::string>;
using Keys = std::vector<std::string>;
using Figures = std::vector<std::map<std::string, double>>;

const std::string kServer =
    "server.preset = 'a100'\nfabric = { topology = 'rail', servers = 1, gpus_per_server = 8 }\n";
const std::string kAllReduce =
    "traffic.test.pattern = 'all_reduce'\ntraffic.test.library = 'nccl'\n";
const std::string kAdapters =
    "fabric.topology = 'direct'\nlink.rate = '100Gbps'\nhca.preset = 'connectx5'\n";

std::string sizes_key(int first_power, int last_power, int step = 1) {
  std::string list;
  for (int power = first_power; power <= last_power; power += step)
    list += fmt::format("{}{}", list.empty() ? "" : ",", std::int64_t{1} << power);
  return "traffic.test.size=[" + list + "]";
}

Figures simulated(const std::string& toml, const Keys& keys) {
  return run(toml, keys).tables.at("test");
}

/// Simulates one size, of 2^power bytes. The size is large, so the protocol checkers are off.
Figures whole_run(const std::string& toml, int power) {
  const Workspace space;
  space.write("s.toml", toml);
  space.shell("weft run s.toml --out whole --set '" + sizes_key(power, power) + "'");
  return space.results_in("whole").tables.at("test");
}

/// Formats the rows as the nccl-tests log of an all-reduce on 8 ranks.
std::string nccl_log(const Figures& rows, const std::string& header = "") {
  std::string log = header + "# size count type redop root time algbw busbw #wrong\n";
  for (const auto& row : rows) {
    const double algbw = row.at("size_bytes") / row.at("time_us") / 1000;
    log += fmt::format("{:.0f} {:.0f} float sum -1 {:.2f} {:.2f} {:.2f} 0\n", row.at("size_bytes"),
                       row.at("size_bytes") / 4, row.at("time_us"), algbw, algbw * 1.75);
  }
  return log;
}

std::string csv_log(const Figures& rows) {
  std::string log = "size_bytes,time_us\n";
  for (const auto& row : rows)
    log += fmt::format("{:.0f},{}\n", row.at("size_bytes"), row.at("time_us"));
  return log;
}

class Site : public Workspace {
 public:
  Site(const std::string& toml, const std::string& log) {
    write("s.toml", toml);
    write("a.log", log);
  }

  Flat calibrate(const std::string& options = "") const {
    const auto outcome = shell("weft calibrate s.toml a.log --json " + options);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    return test::flatten_json(outcome.out);
  }

  std::string refusal(const std::string& options = "") const {
    const auto outcome = shell("weft calibrate s.toml a.log " + options);
    EXPECT_EQ(outcome.exit_status, 2) << outcome.out;
    return outcome.err;
  }
};

double ns_of(const Flat& json, const std::string& key) {
  return in_ns(parse_duration(json.at("/keys/" + key)));
}

double gbps_of(const Flat& json, const std::string& key) {
  return ratio(parse_rate(json.at("/keys/" + key)), kGbps);
}

Flat keys_in(const Flat& json) { return {json.lower_bound("/keys/"), json.lower_bound("/keys0")}; }

Figures planted_server() {
  return simulated(kServer + kAllReduce,
                   {sizes_key(8, 30), "nccl.launch=21us", "server.nvlink.rate=1500Gbps"});
}

const std::string kTwoRows =
    "1000 250 float sum -1 30.00 0.03 0.06 0\n100000000 25000000 float sum -1 1000.0 100.00 175.00 "
    "0\n";

}  // namespace

TEST(Calibrate, FindsPlantedTermsAndWritesAScenarioThatHasThem) {
  const Figures planted = planted_server();
  const Site site(kServer + kAllReduce, nccl_log(planted));
  const Flat json = site.calibrate("--out fit");
  EXPECT_NEAR(ns_of(json, "nccl.launch"), 21'000, 600);
  EXPECT_NEAR(gbps_of(json, "server.nvlink.rate"), 1500, 30);
  EXPECT_EQ(keys_in(json).size(), 2U);
  EXPECT_EQ(json.at("/terms/nccl.simple.network_hop/outcome"), "no effect");
  EXPECT_EQ(json.at("/errors/left_out/after/sizes"), "11");
  EXPECT_GT(parse_real(json.at("/errors/left_out/before/median")), 0.1);
  EXPECT_LT(parse_real(json.at("/errors/left_out/after/worst")), 0.03);

  // Running the fitted scenario, or the printed keys, must give the reported times.
  const std::string text = site.shell("weft calibrate s.toml a.log").out;
  const std::string pasted = kServer + kAllReduce + text.substr(text.find("# Keys"));
  for (const std::string& toml : {site.read("fit/fitted.toml"), pasted}) {
    const Figures again = simulated(toml, {sizes_key(8, 30)});
    for (std::size_t row = 0; row < again.size(); ++row) {
      const double reported =
          parse_real(json.at(fmt::format("/tests/0/sizes/{}/after/time_us", row)));
      EXPECT_NEAR(again[row].at("time_us") / reported, 1, 0.002) << row;
    }
  }
  EXPECT_EQ(site.read_csv("fit/calibrate.csv").size(), planted.size());
  EXPECT_THAT(site.read("fit/report.html"), HasSubstr("nccl.launch"));
}

TEST(Calibrate, NeitherALeftOutSizeNorASpikeMovesTheFit) {
  Figures rows = planted_server();
  rows[4]["time_us"] *= 5;
  const Flat spiked = Site(kServer + kAllReduce, nccl_log(rows)).calibrate("--jobs 1");
  EXPECT_EQ(spiked.at("/tests/0/sizes/4/role"), "spike");
  EXPECT_NEAR(ns_of(spiked, "nccl.launch"), 21'000, 600);

  for (std::size_t row = 1; row < rows.size(); row += 2) rows[row]["time_us"] *= 0.5;
  const Flat halved = Site(kServer + kAllReduce, nccl_log(rows)).calibrate("--jobs 3");
  EXPECT_EQ(keys_in(halved), keys_in(spiked));
  EXPECT_NEAR(parse_real(halved.at("/errors/left_out/after/median")), 1, 0.05);
}

TEST(Calibrate, TakesGpusAThreadFromTheLogAndNeedsNoTraffic) {
  const Figures planted = simulated(kServer + kAllReduce,
                                    {sizes_key(4, 24), "nccl.gpus_per_thread=8", "nccl.issue=7us"});
  const Site site(kServer, nccl_log(planted, "# nThread 1 nGpus 8 minBytes 16\n"));
  const Flat json = site.calibrate("--out fit");
  EXPECT_EQ(json.at("/keys/nccl.gpus_per_thread"), "8");
  EXPECT_NEAR(ns_of(json, "nccl.issue"), 7000, 100);
  EXPECT_NEAR(simulated(site.read("fit/fitted.toml"), {"traffic.test.size=16"})[0].at("time_us"),
              8 * 7, 1);
  EXPECT_EQ(site.calibrate("--keep nccl.issue").at("/terms/nccl.issue/outcome"), "kept");
  const Flat for_training = site.calibrate("--set traffic.job.pattern=training");
  EXPECT_EQ(for_training.count("/keys/nccl.gpus_per_thread"), 0U);
}

TEST(Calibrate, GivesNcclToTheScenariosOwnTraffic) {
  for (const char* traffic : {"traffic.mine.pattern = 'all_reduce'\n",
                              "traffic.mine = { pattern = 'training', size = '1MiB' }\n"}) {
    const Site site(kServer + traffic, kTwoRows);
    site.calibrate("--out fit");
    EXPECT_THAT(site.read("fit/fitted.toml"),
                AllOf(HasSubstr("library = \"nccl\""), testing::Not(HasSubstr("traffic.test"))));
    EXPECT_EQ(site.shell("weft run fit/fitted.toml").exit_status, 0);
  }
}

TEST(Calibrate, FitsAnAdapterToSeveralPerftestLogsTogether) {
  const auto measure = [](const char* pattern, const char* iterations, int last_power) {
    return simulated(kAdapters, {pattern, iterations, sizes_key(1, last_power, 2), "link.mtu=2048",
                                 "hca.memory=gpu_direct", "hca.gpu.rate=70Gbps",
                                 "hca.post_interval=300ns", "hca.send_latency=600ns"});
  };
  static constexpr std::string_view kHeader =
      "allocated GPU buffer\nRDMA_Write {} Test\nMtu : 2048[B]\n";
  std::string log =
      fmt::format(kHeader, "BW") + "#bytes #iterations BW average[Gb/sec] MsgRate[Mpps]\n";
  for (const auto& row :
       measure("traffic.test.pattern=bandwidth", "traffic.test.iterations=1000", 17)) {
    log += fmt::format("{:.0f} 1000 {:.2f} {:.6f}\n", row.at("size_bytes"),
                       row.at("bandwidth_gbps"), row.at("message_rate_mpps"));
  }
  const Site site(kAdapters, log);
  log = fmt::format(kHeader, "Latency") + "#bytes #iterations t_typical[usec]\n";
  for (const auto& row : measure("traffic.test.pattern=latency", "traffic.test.iterations=11", 15))
    log += fmt::format("{:.0f} 11 {:.2f}\n", row.at("size_bytes"), row.at("typical_us"));
  site.write("b.log", log);

  const Flat json = site.calibrate("b.log --budget 1");
  EXPECT_EQ(json.at("/keys/link.mtu"), "2048");
  EXPECT_NEAR(ns_of(json, "hca.post_interval"), 300, 10);
  EXPECT_NEAR(gbps_of(json, "hca.gpu.rate"), 70, 2);
  EXPECT_LT(parse_real(json.at("/errors/left_out/after/worst")), 0.05);
}

/// The log comes from full simulations, which the calibration's own budget does not allow.
TEST(Calibrate, ItsShortCutsAreNearTheWholeSimulation) {
  const std::string cluster =
      "server.preset = 'h100'\nfabric = { protocol = 'infiniband', topology = 'rail', servers = "
      "12, "
      "gpus_per_server = 2 }\nlink.rate = 'HDR'\ntraffic.test.library = 'nccl'\n";
  for (const auto& [keys, last_power] : std::vector<std::pair<std::string, int>>{
           {"pattern = 'all_gather'", 29},
           {"pattern = 'all_to_all'", 26},
           {"pattern = 'all_reduce'\ntraffic.test.algorithm = 'tree'", 27}}) {
    const std::string toml = fmt::format("{}traffic.test.{}\n", cluster, keys);
    const Flat json =
        Site(toml, csv_log(whole_run(toml, last_power))).calibrate("--no-fit --budget 1");
    EXPECT_EQ(json.count("/tests/0/sizes/0/before/servers_simulated"), 1U) << keys;
    EXPECT_NEAR(parse_real(json.at("/tests/0/sizes/0/before/error")), 0, 0.1) << keys;
  }
}

/// On two servers, 512 MiB takes one round of the ring. The budget allows only smaller sizes.
TEST(Calibrate, CountsARingsHopsInEachRound) {
  const std::string toml =
      kAllReduce +
      "traffic.test.algorithm = 'ring'\ntraffic.test.protocol = 'simple'\nserver.preset = 'h100'\n"
      "fabric = { protocol = 'infiniband', topology = 'rail', servers = 2 }\nlink.rate = 'NDR'\n";
  const Flat json = Site(toml, csv_log(whole_run(toml, 30))).calibrate("--no-fit --budget 1");
  EXPECT_EQ(json.at("/tests/0/sizes/0/before/extrapolated"), "true");
  EXPECT_NEAR(parse_real(json.at("/tests/0/sizes/0/before/error")), 0, 0.03);
}

/// NCCL doubles its chunk size at 512 MiB here, between the two largest sizes that the budget
/// allows. Extrapolating from those two sizes would give a time that is 25% too long.
TEST(Calibrate, TakesNoSlopeAcrossAChangeOfChunk) {
  const std::string toml =
      kAllReduce +
      "server = { preset = 'gb200', gpus = 32 }\nlink.rate = 'NDR'\n"
      "fabric = { protocol = 'infiniband', topology = 'rail', servers = 2, gpus_per_server = 32 }\n"
      "traffic.test.algorithm = 'nvls_tree'\n";
  const Flat json = Site(toml, csv_log(whole_run(toml, 31))).calibrate("--no-fit --budget 1");
  EXPECT_EQ(json.at("/tests/0/sizes/0/before/extrapolated"), "true");
  EXPECT_NEAR(parse_real(json.at("/tests/0/sizes/0/before/error")), 0, 0.1);
}

TEST(Calibrate, SaysWhichSizesItExtrapolated) {
  // Two ranks each send the whole buffer, at 4,096 B of payload in 4,122 on a link of 25 GB/s.
  const Site site(
      "fabric = { protocol = 'infiniband', topology = 'direct' }\nlink.rate = 'HDR'\n" +
          kAllReduce + "traffic.test.channels = 16\n",
      fmt::format("size_bytes,time_us\n1024,25\n1000000000000,{}\n", 1e12 / 25e3 * 4122 / 4096));
  const Flat json = site.calibrate("--no-fit --budget 1 --out fit");
  EXPECT_EQ(json.at("/tests/0/sizes/0/before/extrapolated"), "false");
  EXPECT_NEAR(parse_real(json.at("/tests/0/sizes/1/before/error")), 0, 0.03);
  EXPECT_EQ(site.read_csv("fit/calibrate.csv").at(1).at("basis"), "extrapolated");
  EXPECT_THAT(site.list("fit"), ElementsAre("calibrate.csv", "calibrate.json", "report.html"));
}

TEST(Calibrate, RefusesALogThatContradictsTheScenario) {
  const Site site(kServer + kAllReduce, "# nThread 1 nGpus 8\n" + kTwoRows);
  EXPECT_THAT(site.refusal("--set traffic.test.pattern=all_gather"),
              HasSubstr("a.log:2: it is a log of all_reduce, but traffic.test is all_gather"));
  EXPECT_THAT(site.refusal("--set fabric.servers=2"),
              HasSubstr("it is of 8 ranks, but the scenario has 16"));
  EXPECT_THAT(site.refusal("--set nccl.gpus_per_thread=4"),
              HasSubstr("a.log:1: by the log, nccl.gpus_per_thread is 8, but the scenario has 4"));
  EXPECT_THAT(site.refusal("--keep link.rate"), HasSubstr("is not fitted to these logs"));
  EXPECT_THAT(site.refusal("missing.log"), HasSubstr("cannot read missing.log"));

  EXPECT_THAT(
      Site(kServer + kAllReduce, "size_bytes,time_us,busbw\n1000000,10.000,87.50\n").refusal(),
      HasSubstr("its busbw is 0.8750 times its algbw"));
  EXPECT_THAT(Site(kServer, "size_bytes,time_us\n8,20\n").refusal(),
              HasSubstr("--set traffic.test.pattern="));
  EXPECT_THAT(Site(kAdapters, "#bytes #iterations BW average[Gb/sec]\n65536 10 190.00\n").refusal(),
              HasSubstr("it reaches 190 Gb/s, but the scenario's link has 100 Gb/s"));
  EXPECT_THAT(
      Site("", "# Rank 0 Pid 1 on a\n# Rank 1 Pid 1 on a\n8 2 float sum 9.5 0.00 0.00 0").refusal(),
      HasSubstr("its ranks are on 1 machine, but the scenario has them in 2 servers"));
}

TEST(Calibrate, TakesEitherCountOfRanksFromALogThatHasTwo) {
  // busbw / algbw is 387.5 / 200 = 2 x 31/32, which means 32 ranks. For 36 it would be 1.9444.
  const Site site(
      "server.preset = 'gb200'\nfabric = { topology = 'rail', servers = 1, gpus_per_server = 72 "
      "}\n",
      "# Rank 35 Group 0 Pid 1 on a\n100000000 25000000 float sum -1 500.00 200.00 387.50 0\n");
  EXPECT_THAT(
      site.calibrate("--no-fit").at("/notes/0"),
      HasSubstr("lists 36 ranks, but its busbw is that of 32. It is taken as all_reduce on 36"));
  EXPECT_EQ(site.calibrate("--no-fit --set traffic.t.ranks=32").at("/tests/0/description"),
            "all_reduce on 32 ranks");
  EXPECT_THAT(site.refusal("--set traffic.t.ranks=34"), HasSubstr("it is of 36 ranks"));
}

TEST(NcclSweeps, ThePresetsMeetTheirTargets) {
  const auto outcome = Workspace().shell(
      "'" WEFT_SOURCE_DIR "/scripts/compare-nccl' \"$(command -v weft)\" --presets-only");
  EXPECT_EQ(outcome.exit_status, 0) << outcome.out << outcome.err;
  const std::size_t totals = outcome.out.find("| Presets alone:");
  ASSERT_NE(totals, std::string::npos) << outcome.out;
  EXPECT_NE(read_text_file(WEFT_SOURCE_DIR "/docs/reference/validation.md")
                .find(outcome.out.substr(totals)),
            std::string::npos)
      << "put the output of scripts/compare-nccl in docs/reference/validation.md";
}

}  // namespace weft
