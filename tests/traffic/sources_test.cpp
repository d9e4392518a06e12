#include <set>

#include <weft/traffic/detail/size_distribution.hpp>
#include <weft/workloads/detail/flow_files.hpp>
#include <weft/workloads/detail/htsim_matrix.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

TrafficContext eight_hosts() {
  TrafficContext context{std::vector(8, 100 * kGbps)};
  context.wire_bytes = [](const Message& message) { return message.bytes + 250; };
  context.check = [](const Message&) {};
  return context;
}

std::vector<Message> messages_of(const Settings& settings,
                                 const TrafficContext& context = eight_hosts()) {
  const auto sources = make_sources(settings, context);
  std::vector<Message> messages;
  while (messages.size() < 100'000) {
    const auto message = sources.at(0).source->next();
    if (!message) break;
    messages.push_back(*message);
  }
  return messages;
}

SizeDistribution sizes_in(const std::string& text) {
  RowReader rows("cdf", text);
  return {rows, std::nullopt};
}

RowReader at_first_row(const std::string& text) {
  RowReader rows("f", text);
  rows.next();
  return rows;
}

}  // namespace

TEST(Patterns, APermutationLeavesNoHostInPlace) {
  TrafficContext context = eight_hosts();
  for (context.seed = 0; context.seed < 50; ++context.seed) {
    std::set<HostId> destinations;
    for (const Message& message :
         messages_of(settings_of({{"traffic.a.pattern", "permutation"}}), context)) {
      EXPECT_NE(message.source, message.destination);
      destinations.insert(message.destination);
    }
    EXPECT_EQ(destinations.size(), 8);
  }
}

TEST(Patterns, AShiftWrapsInBothDirections) {
  const auto messages = messages_of(settings_of(
      {{"traffic.a.pattern", "shift"}, {"traffic.a.offset", "-3"}, {"traffic.a.start", "2us"}}));
  EXPECT_EQ(messages.at(1).destination, 6);
  EXPECT_EQ(messages.at(1).start_ps, 2 * kMicrosecond);
}

TEST(Patterns, LoadIsAShareOfEachHostsOwnWireRate) {
  TrafficContext context = eight_hosts();
  context.host_rates[0] = 400 * kGbps;
  context.has_stop_time = true;
  const auto messages = messages_of(settings_of({{"traffic.a.pattern", "uniform"},
                                                 {"traffic.a.size", "1000"},
                                                 {"traffic.a.load", "0.3"}}),
                                    context);
  std::array<double, 8> bits{};
  for (const Message& message : messages) bits.at(message.source) += 1250 * 8;
  EXPECT_NEAR(bits[0] / in_ns(messages.back().start_ps), 120, 3);
  EXPECT_NEAR(bits[7] / in_ns(messages.back().start_ps), 30, 1.5);
}

TEST(SizeDistribution, InterpolatesFractionsAndPercentagesAlike) {
  for (const char* text : {"0 0\n1000 50\n11000 100", "0 0\n1000 0.5\n11000 1\n"}) {
    const SizeDistribution sizes = sizes_in(text);
    EXPECT_EQ(sizes.quantile(0), 1);
    EXPECT_EQ(sizes.quantile(0.75), 6000);
    EXPECT_NEAR(sizes.mean_of([](Bytes bytes) { return static_cast<double>(bytes); }),
                (500 + 6000) / 2.0, 0.5);
  }
}

TEST(SizeDistribution, ReadsPhostsPacketsWithRepeatedSizes) {
  const SizeDistribution sizes = sizes_in("2 1 0\n2 1 0.4\n4 1 1");
  EXPECT_EQ(sizes.quantile(0.2), 2 * 1460);
  EXPECT_EQ(sizes.quantile(0.7), 3 * 1460);
}

TEST(SizeDistribution, RefusesACurveThatIsNotCumulative) {
  EXPECT_THAT(error_of([] { sizes_in("1 0\n5 60\n9 40\n"); }),
              HasSubstr("cdf:3: the cumulative share falls"));
  EXPECT_THAT(error_of([] { sizes_in("1 0\n5 60\n"); }),
              HasSubstr("cdf:2: the cumulative share ends at 60"));
}

TEST(FlowFiles, HpccRowsUseTheTopologyFilesNumbers) {
  TrafficContext context = eight_hosts();
  context.host_of_file_node = {std::nullopt, 0, 1};
  RowReader rows = at_first_row("1\n2 1 4 100 5000 2.000000001\n0 0 0 0 0 0\nProse follows.");
  const auto messages = read_ns3_flows(rows, Ns3Dialect::kHpcc, {}, context);
  ASSERT_EQ(messages.size(), 1);
  const Message& flow = messages[0];
  EXPECT_EQ(std::tuple(flow.source, flow.destination, *flow.priority, flow.bytes, flow.start_ps),
            std::tuple(1, 0, 4, 5000, 2 * kSecond + kNanosecond));
}

TEST(FlowFiles, RefuseWhatCouldBeMisread) {
  const auto ns3 = [](const std::string& text, std::optional<Ns3Dialect> dialect) {
    RowReader rows = at_first_row(text);
    return error_of([&] { read_ns3_flows(rows, dialect, {}, eight_hosts()); });
  };
  EXPECT_THAT(ns3("1\n2 1 3 100 2.0 9", std::nullopt), HasSubstr("f:2: six columns"));
  EXPECT_THAT(ns3("1\n2 1 3 100 1000000000000 0", Ns3Dialect::kHpcc), HasSubstr("endless"));
  EXPECT_EQ(ns3("1\n2 1 3 5000 0.5", std::nullopt), "");

  const auto htsim = [](const std::string& text) {
    RowReader rows = at_first_row("Nodes 8\nConnections 1\n" + text);
    return error_of([&] { read_htsim_matrix(rows, std::nullopt, {}, eight_hosts()); });
  };
  EXPECT_THAT(htsim("1->0 start 4 size 9"), AllOf(HasSubstr("f:3"), HasSubstr("start_unit")));
  EXPECT_THAT(htsim("1->0 start 0 hops 1 size 9"), HasSubstr("\"hops\""));
  EXPECT_THAT(htsim("1->0 start 0 size 9\n2->0 start 0 size 9"),
              HasSubstr("has 2 connections and declares 1"));
}

TEST(SizeDistribution, HomasAreStepsOnceTheirUnitIsGiven) {
  const std::string text = "2.5\n1 0.25\n3 1";
  EXPECT_THAT(error_of([&] { sizes_in(text); }), HasSubstr("cdf_unit"));
  RowReader rows("cdf", text);
  const SizeDistribution sizes(rows, 1000);
  EXPECT_EQ(sizes.quantile(0.24), 1000);
  EXPECT_EQ(sizes.quantile(0.26), 3000);
  EXPECT_NEAR(sizes.mean_of([](Bytes bytes) { return static_cast<double>(bytes); }), 2500, 1e-6);
}

TEST(SizeDistribution, CommasMaySeparateFieldsButNotDecimals) {
  EXPECT_EQ(sizes_in("100,0\n300, 0.5,\n900 ,1").quantile(0.25), 200);
  EXPECT_THAT(error_of([&] { sizes_in("100 0\n300 0,5\n900 1"); }), HasSubstr("comma"));
}

TEST(SizeDistribution, ReadsWhatASpreadsheetSaves) {
  for (const char* text : {"100;0\n300;0.5\n900;1", ",100,,0\n,300,,0.5\n,900,,1",
                           "\"100\",\"0\"\n\"300\",\"0.5\"\n\"900\",\"1\""})
    EXPECT_EQ(sizes_in(text).quantile(0.25), 200) << text;
  EXPECT_THAT(error_of([&] { sizes_in("100;0\n300;0,5\n900;1"); }), HasSubstr("comma"));
}

TEST(FlowFiles, HtsimKeywordsComeInAnyOrder) {
  RowReader rows = at_first_row(
      "# c\nNodes 8192\nConnections 1\nTriggers 0\n3->5 size 5000000000 id 1 start 2.5");
  const Message flow =
      read_htsim_matrix(rows, kMicrosecond, {}, eight_hosts()).connections.at(0).message;
  EXPECT_EQ(std::tuple(flow.source, flow.destination, flow.bytes, flow.start_ps),
            std::tuple(3, 5, 5'000'000'000, 2'500'000));
}

}  // namespace weft
