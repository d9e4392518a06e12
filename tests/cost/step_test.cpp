// The cost of a step, against arithmetic.

#include "flow/levels.hpp"
#include "inputs/chakra_writer.hpp"

namespace weft {
namespace {

/// Two years are 17,520 hours. For each host, the fabric costs 8,760 and draws 0.1 kW. With a PUE
/// of 1.5 and a price of 2 per kWh, that is 0.5 + 0.1 x 1.5 x 2 per hour. In the same way, a GPU
/// costs 5 + 0.4 x 1.5 x 2 per hour.
const std::string kSitePrices = R"(
  [cost]
  switch_port = { price_400g = 8760, watts_400g = 100 }
  adapter = { price_400g = 0, watts_400g = 0 }
  active_copper = { price_400g = 0, watts_400g = 0 }
  step = { gpu_price = 87600, gpu_watts = 400, years = 2, pue = 1.5, price_per_kwh = 2 }
)";
constexpr double kFabricHour = 0.8;
constexpr double kGpuHour = 6.2;
constexpr double kHourNs = 3600e9;

const std::string kJobOfFour =
    "traffic.t = { pattern = 'training', ranks = 4, steps = 3, compute = '1ms', size = '64KiB' }\n";

}  // namespace

TEST(StepCost, IsTheCapitalAndEnergyOfItsGpusAndTheirShareOfTheFabric) {
  for (const std::string level : {"packet", "flow"}) {
    const auto result = test::run_at(level, kJobOfFour + kSitePrices);
    const double gpu_hours = 4 * result["traffic.t.step_ns"] / kHourNs;
    EXPECT_NEAR(result["traffic.t.step_ns"], 1e6, 2e4);
    EXPECT_NEAR(result["traffic.t.step_cost"] / gpu_hours, kGpuHour + kFabricHour, 1e-9);
    EXPECT_NEAR(result["traffic.t.step_fabric_cost"] / gpu_hours, kFabricHour, 1e-9);
    EXPECT_THAT(result.out, HasSubstr("step price"));
    EXPECT_THAT(result.findings_of("rough"), testing::Not(HasSubstr("GPU")));
  }
}

TEST(StepCost, TakesAGpusHourlyCostInPlaceOfItsPriceAndPower) {
  const auto result = run(kJobOfFour + kSitePrices, {"traffic.t.cost_per_hour=3"});
  EXPECT_NEAR(result["traffic.t.step_cost"] / (4 * result["traffic.t.step_ns"] / kHourNs),
              3 + kFabricHour, 1e-9);
  EXPECT_THAT(result.err, HasSubstr("cost.step.gpu_price has no effect"));
}

TEST(StepCost, OfATraceIsThatOfAllOfIt) {
  using test::chakra::compute;
  const test::chakra::Trace trace({{compute(1, 900)}, {compute(1, 300)}});
  const auto result = trace.run("traffic.t = { pattern = 'file', file = 't' }" + kSitePrices);
  EXPECT_NEAR(result["traffic.t.step_cost"] / (2 * 900e3 / kHourNs), kGpuHour + kFabricHour, 1e-9);
}

TEST(StepCost, IsAbsentForAJobThatDidNotEndAndForOtherTraffic) {
  const auto result =
      run("stop = '100us'\ntraffic.u = { pattern = 'all_reduce', size = '4KiB' }\n" + kJobOfFour +
          kSitePrices);
  EXPECT_GT(result["traffic.u.time_ns"], 0);
  for (const std::string name : {"t", "u"})
    EXPECT_EQ(result.metrics.count("traffic." + name + ".step_cost"), 0);
  EXPECT_THAT(result.err, HasSubstr("no training job or trace ran to its end"));
}

}  // namespace weft
