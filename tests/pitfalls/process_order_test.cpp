// A user's flip-flop beside RTL in a fabric. The order in which SystemC runs the processes of one
// instant depends on the order of their creation, so the two tests create them in opposite orders.

#include <optional>

#include <weft/harness/testbench.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

constexpr int kPostingEdge = 10;
constexpr Bytes kFlowBytes = 100'000;

const std::string kFabric = R"(
fabric = { protocol = "infiniband", hosts = 3 }
switch.credits.lane_buffer = "8KiB"
)";

const std::string kRtl = R"(
rtl.decides = { block = "credit_manager", device = "host1", mode = "replace" }
rtl.agrees = { block = "credit_manager", device = "switch0", mode = "shadow" }
)";

/// Samples host 1's packet count on each edge of a clock like the switch's. On one edge it posts
/// two messages.
class Flop : public sc_core::sc_module {
 public:
  Flop(const sc_core::sc_module_name& name, std::optional<Testbench>& bench)
      : sc_module(name), bench_(bench) {
    SC_HAS_PROCESS(Flop);
    SC_METHOD(on_edge);
    sensitive << clock_.posedge_event();
    dont_initialize();
  }

  std::vector<std::int64_t> packets_sent;  ///< by edge

 private:
  void on_edge() {
    if (packets_sent.size() == kPostingEdge) {
      bench_->post({1, 0, kFlowBytes});
      bench_->post({2, 0, kFlowBytes});
    }
    packets_sent.push_back(bench_->host(1).port(0).counters().packets_sent);
  }

  std::optional<Testbench>& bench_;
  sc_core::sc_clock clock_{"clock", 1, sc_core::SC_NS};
};

void expect_agreement(bool is_flop_first) {
  if (!WEFT_HAS_RTL) GTEST_SKIP() << "this build has no Verilator";
  const auto model =
      run(kFabric + fmt::format("traffic.in = {{ pattern = 'incast', size = {}, start = '{}ns' }}",
                                kFlowBytes, kPostingEdge));
  ASSERT_GT(model["credits.stall_ns"], 0);

  std::optional<Testbench> bench;
  std::optional<Flop> flop;
  if (is_flop_first) flop.emplace("flop", bench);
  bench.emplace("bench", Scenario::parse(kFabric + kRtl));
  if (!is_flop_first) flop.emplace("flop", bench);
  sc_core::sc_start(20, sc_core::SC_US);

  // The first packet leaves at the posting edge, so the flip-flop sees it at the next edge.
  EXPECT_EQ(flop->packets_sent.at(kPostingEdge), 0);
  EXPECT_EQ(flop->packets_sent.at(kPostingEdge + 1), 1);
  const Result result = bench->result();
  EXPECT_THAT(result.failures(), testing::IsEmpty());
  EXPECT_EQ(result.metrics.at("rtl.mismatches"), 0);
  EXPECT_GT(result.metrics.at("rtl.cycles"), 2 * ratio(kFlowBytes, 4096));
  for (const std::string metric : {"fct.min_ns", "fct.max_ns", "credits.stall_ns"})
    EXPECT_EQ(result.metrics.at(metric), model[metric]) << metric;
}

}  // namespace

TEST(ProcessOrder, ModelAndRtlAgreeWithAFlopMadeFirst) { expect_agreement(true); }
TEST(ProcessOrder, ModelAndRtlAgreeWithAFlopMadeLast) { expect_agreement(false); }

}  // namespace weft
