// The readers of nccl-tests and perftest logs. These logs are made up, with real logs' quirks.

#include <weft/formats/detail/benchmark_log.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using testing::DoubleNear;
using testing::Pair;
using testing::UnorderedElementsAre;

std::vector<MeasuredSweep> sweeps_in(const std::string& text) {
  return read_benchmark_log(LineReader("log", text));
}

MeasuredSweep sweep_in(const std::string& text) {
  const std::vector<MeasuredSweep> sweeps = sweeps_in(text);
  EXPECT_EQ(sweeps.size(), 1U);
  return sweeps.front();
}

std::vector<std::pair<std::int64_t, double>> rows_of(const MeasuredSweep& sweep) {
  std::vector<std::pair<std::int64_t, double>> rows;
  for (const auto& [bytes, time_us] : sweep.rows) rows.emplace_back(count_of(bytes), time_us);
  return rows;
}

std::vector<std::string> facts_of(const MeasuredSweep& sweep) {
  std::vector<std::string> facts;
  for (const MeasuredSweep::Fact& fact : sweep.facts) facts.push_back(fact.key + "=" + fact.value);
  return facts;
}

std::string error_in(const std::string& text) {
  return error_of([&] { sweeps_in(text); });
}

const std::string kNewHeading = "# size count type redop root time algbw busbw #wrong time\n";
const std::string kOldHeading = "# size count type redop time algbw busbw error time\n";

}  // namespace

TEST(NcclTestsLog, GivesOutOfPlaceTimesAndTheSetUp) {
  const MeasuredSweep sweep = sweep_in(
      "# nThread 1 nGpus 2 minBytes 1 maxBytes 4000000 step: 2(factor)\n"
      "# Using devices\n"
      "#   Rank  0 Pid 5 on left device  0 [0x00] A100-SXM4\n"
      "#   Rank  1 Pid 5 on left device  1 [0x00] A100-SXM4\n"
      "#   Rank  2 Pid 6 on right device  0 [0x00] A100-SXM4\n"
      "#   Rank  3 Pid 6 on right device  1 [0x00] A100-SXM4\n" +
      kOldHeading +
      "left:5:5 [0] NCCL INFO Launch mode Group\n"
      "      0       0 float sum  9.00  0.00  0.00   N/A  9.10  0.00  0.00   N/A\n"
      "      0       0 float sum  9.20  0.00  0.00   N/A  9.10  0.00  0.00   N/A\n"
      "      4       1 float sum 20.00  0.00  0.00 2e-07 25.00  0.00  0.00 1e-07\n"
      "4000000 1000000 float sum 12500  0.32  0.48   N/A 10000  0.40  0.60   N/A\n"
      "# Avg bus bandwidth : 0.27\n");
  EXPECT_THAT(rows_of(sweep), ElementsAre(Pair(4, 20), Pair(4'000'000, 12'500)));
  EXPECT_THAT(sweep.patterns, ElementsAre("all_reduce"));
  EXPECT_THAT(facts_of(sweep), ElementsAre("nccl.gpus_per_thread=2"));
  EXPECT_EQ(sweep.ranks, 4);
  EXPECT_EQ(sweep.machines, 2);
  EXPECT_EQ(sweep.gpu_name, "A100-SXM4");
}

TEST(NcclTestsLog, TellsTheCollectiveWithoutItsName) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases{
      {kNewHeading + "4000 250 float sum -1 10.0 0.40 0.30 0 10.0 0.40 0.30 0", {"reduce_scatter"}},
      {kNewHeading + "4000 250 float none -1 10.0 0.40 0.30 0 10.0 0.40 0.30 0", {"all_gather"}},
      {kNewHeading + "4000 250 float none -1 10.0 0.40 0.30 0 10.0 0.40 0.30 N/A", {"all_to_all"}},
      {kNewHeading + "4000 250 float none -1 10.0 0.40 0.30 N/A 10.0 0.40 0.30 N/A",
       {"all_gather", "all_to_all"}},
      {kOldHeading + "4000 500 half 10.0 0.40 0.30 N/A 10.0 0.40 0.30 N/A", {"all_to_all"}},
      {"# size count type time algbw\n4000 250 float 10.0 0.40 0.30 N/A", {"all_gather"}},
      {"# Collective test starting: alltoall_perf\n4000 250 float 10.0 0.40 0.30 0",
       {"all_to_all"}}};
  for (const auto& [log, patterns] : cases) {
    EXPECT_EQ(sweep_in(log).patterns, patterns) << log;
    EXPECT_EQ(sweep_in(log).ranks, 4) << log;
  }
  const MeasuredSweep rooted = sweep_in("4000 1000 float none 3 10.0 0.40 0.40 0");
  EXPECT_THAT(rooted.patterns, ElementsAre("broadcast"));
  EXPECT_THAT(rows_of(rooted), ElementsAre(Pair(4000, 10)));
}

TEST(NcclTestsLog, ALoneRankLineCountsOnlyIfTheBusBandwidthBearsItOut) {
  // An all-reduce on 100 ranks has busbw / algbw = 2 x 99/100 = 1.98.
  const std::string row = "100000000 25000000 float sum -1 1000.0 100.00 198.00 0\n";
  const auto with_rank = [&](int rank) {
    return sweep_in(fmt::format("# Rank {} Group 0 Pid 1 on a device 3 [0x01] G\n{}", rank, row));
  };
  EXPECT_EQ(with_rank(99).ranks, 100);
  EXPECT_EQ(with_rank(99).machines, std::nullopt);
  EXPECT_EQ(with_rank(7).ranks, std::nullopt);
  EXPECT_NEAR(with_rank(7).bus_factor->min, 197.995 / 100.005, 1e-9);
}

TEST(NcclTestsLog, FindsRowsThatALauncherOrNcclBrokeInto) {
  const MeasuredSweep sweep = sweep_in(
      "[1,0]<stdout>: 1000 250 float sum -1node:1:1 [0] NCCL INFO Connected all rings\n"
      "[1,1]<stdout>:node:2:2 [1] NCCL INFO 16 coll channels\n"
      "[1,0]<stdout>: 10.0 0.10 0.15 0 11.0 0.09 0.14 0\n"
      "0: 2000 500 float sum -1 20.0 0.10 0.15 0node:1:1 [0] NCCL INFO more\n"
      "0: 21.0 0.10 0.15 0\n"
      "0: 4000 1000 float sum -1\n"
      "node: Test NCCL failure\n");
  EXPECT_THAT(rows_of(sweep), ElementsAre(Pair(1000, 10), Pair(2000, 20)));
  EXPECT_THAT(sweep.broken_lines, ElementsAre(6));
}

TEST(NcclTestsLog, HasASweepForEachRunAndTheMedianOfARepeatedSize) {
  const auto sweeps = sweeps_in(kNewHeading +
                                "1000 250 float sum -1 10.0 0.10 0.15 0\n"
                                "1000 250 float sum -1 50.0 0.02 0.03 0\n"
                                "1000 250 float sum -1 12.5 0.08 0.12 0\n" +
                                kNewHeading + "1000 125 float sum -1 20.0 0.05 0.03 0\n");
  ASSERT_EQ(sweeps.size(), 2U);
  EXPECT_THAT(rows_of(sweeps[0]), ElementsAre(Pair(1000, 12.5)));
  EXPECT_THAT(sweeps[1].patterns, ElementsAre("reduce_scatter"));
}

TEST(PerftestLog, GivesAMessagesTimeInEachUnit) {
  const auto time_us = [](const std::string& unit, const std::string& figures) {
    return sweep_in(fmt::format(" #bytes #iterations BW peak[{0}] BW average[{0}] MsgRate[Mpps]\n"
                                " {1}\n",
                                unit, figures))
        .rows.front()
        .time_us;
  };
  // The first three rows are 1 MiB in 100 us. The reader must use the more precise column: the
  // bandwidth for 1 MiB, and the message rate for 2 B.
  EXPECT_NEAR(time_us("Gb/sec", "1048576 5000 0.00 83.89 0.0100"), 100, 0.01);
  EXPECT_NEAR(time_us("MB/sec", "1048576 5000 0.00 10000.00 0.010000"), 100, 1e-6);
  EXPECT_NEAR(time_us("MiB/sec", "1048576 5000 0.00 10000.00 0.010000"), 100, 1e-6);
  EXPECT_NEAR(time_us("Gb/sec", "2 5000 0.07 0.06 4.000000"), 0.25, 1e-9);
}

TEST(PerftestLog, GivesEachTestsSetUp) {
  const auto sweeps = read_benchmark_log(WEFT_SOURCE_DIR "/tests/fuzz/seeds/logs/perftest.log");
  ASSERT_EQ(sweeps.size(), 2U);
  EXPECT_THAT(rows_of(sweeps[0]),
              ElementsAre(Pair(2, DoubleNear(0.2, 1e-9)), Pair(62'500, DoubleNear(5, 1e-9))));
  EXPECT_THAT(facts_of(sweeps[0]),
              UnorderedElementsAre("traffic.*.op=write", "traffic.*.bidirectional=true",
                                   "traffic.*.queue_pairs=2", "traffic.*.transport=rc",
                                   "traffic.*.outstanding=64", "link.mtu=2048",
                                   "fabric.protocol=infiniband", "hca.memory=gpu_direct"));
  EXPECT_THAT(sweeps[1].patterns, ElementsAre("latency"));
  EXPECT_THAT(rows_of(sweeps[1]), ElementsAre(Pair(2, 1.25)));
  EXPECT_THAT(facts_of(sweeps[1]), ElementsAre("traffic.*.op=send", "traffic.*.inline=236"));
}

TEST(PerftestLog, ALatencyTestOfSetDurationHasOnlyAMean) {
  EXPECT_THAT(rows_of(sweep_in("#bytes #iterations t_avg[usec] tps average\n"
                               "Conflicting CPU frequency values detected: 1200 != 2400.\n"
                               "8 900000 1.75 285000.00\n")),
              ElementsAre(Pair(8, 1.75)));
}

TEST(PerftestLog, TablesWithoutTitlesAreNotMixed) {
  const auto sweeps = sweeps_in(
      "#bytes #iterations BW average[Gb/sec]\n1000 10 8.00\n"
      "#bytes #iterations t_typical[usec]\n1000 10 2.50\n");
  ASSERT_EQ(sweeps.size(), 2U);
  EXPECT_THAT(rows_of(sweeps[0]), ElementsAre(Pair(1000, 1)));
  EXPECT_THAT(rows_of(sweeps[1]), ElementsAre(Pair(1000, 2.5)));
}

TEST(CsvLog, TakesWhatSpreadsheetsSave) {
  for (const char* text :
       {"size_bytes,time_us\n2048,30.5\n1024,20\n",
        "My sweep;;\n\nnote;Time (us);Size bytes\na;20;1024\n;;\nb;30.5;2048.0\n",
        "\"size_bytes\"\t\"time_us\"\r\n\"1024\"\t20\r\n# a gap\r\n2048\t30.5"})
    EXPECT_THAT(rows_of(sweep_in(text)), ElementsAre(Pair(1024, 20), Pair(2048, 30.5))) << text;
}

TEST(BenchmarkLog, NamesTheLineOfAFault) {
  std::string many_sizes = "size_bytes,time_us\n";
  for (int size = 1; size <= 257; ++size) many_sizes += fmt::format("{},1\n", size);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"hello\n", "log: it has no row of results"},
      {"0 0 float sum 1.5 0.00 0.00 N/A\n", "log: it has no row of results"},
      {"\n4000000 1000000 float sum -1 10.0 40.00 60.00 0", "log:2: 4000000 B in 10.0 us is not"},
      {"8 2 float sum -1 0.00 0.00 0.00 0", "log:1: a time of 0 us is out of range"},
      {"8 2 float sum 0 10.0 0.00 0.00 0", "log:1: Weft has no pattern for reduce"},
      {"# Collective test starting: sendrecv_perf", "log:1: Weft has no pattern for \"sendrecv"},
      {"# size count type cputime algbw", "log:1: the times are the CPU's"},
      {"# Rank 1 Group 1 Pid 2 on a", "log:1: the ranks are split"},
      {"Atomic FETCH_AND_ADD BW Test", "log:1: an Atomic test cannot be fitted"},
      {"Send BW Test\nDual-port : ON", "log:2: the test used two ports"},
      {"size_bytes;time_us\n8;1,5", "log:2: time_us: \"1,5\" is no number"},
      {"size_bytes,time_us\n1,024,5", "log:2: the row has more cells"},
      {"size_bytes,time_us\n1.07E+09,5", "log:2: \"1.07E+09\" is no whole size"},
      {"size_bytes,time_us\n-8,5", "log:2: a size of -8 B"},
      {many_sizes, "log:1: the table has more than the limit of 256 sizes"}};
  for (const auto& [text, error] : cases) EXPECT_THAT(error_in(text), HasSubstr(error));
}

}  // namespace weft
