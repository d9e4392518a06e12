// What a SystemC engineer expects of a model: names, traces, reports, and sockets that bind.

#include <cstring>

#include <tlm_utils/simple_target_socket.h>

#include <weft/hca/blocking_adapter.hpp>
#include <weft/hca/verbs.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

/// Five switches in a ring, each with a host that sends two hops clockwise, which deadlocks.
Scenario deadlock_in(const Workspace& workspace, const std::string& protocol) {
  std::string ring = "10 5 10\n5 6 7 8 9\n";
  for (int i = 0; i < 5; ++i)
    ring += fmt::format("{} {} 100Gbps 100ns 0\n{} {} 100Gbps 100ns 0\n", i, 5 + i, 5 + i,
                        5 + (i + 1) % 5);
  workspace.write("ring.txt", ring);
  return Scenario::parse(
      fmt::format(R"(
    fabric = {{ protocol = "{}", topology = "file", file = "{}/ring.txt" }}
    switch = {{ routing.policy = "ecmp", {} = "5KB" }}
    hca = {{ congestion = "none", ack_timeout = "1000s" }}
    traffic.t = {{ pattern = "shift", offset = 2, size = "64MiB" }})",
                  protocol, workspace.path(),
                  protocol == "roce" ? "buffer.ingress_limit" : "credits.lane_buffer"));
}

std::vector<std::string> reports_seen;

void keep_reports() {
  sc_core::sc_report_handler::set_handler(
      [](const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
        EXPECT_EQ(actions & sc_core::SC_THROW, 0);
        reports_seen.push_back(std::string(report.get_msg_type()) + " " + report.get_msg());
      });
}

void expect_stall_under_own_sc_start(const std::string& protocol) {
  const Workspace workspace;
  keep_reports();
  Testbench bench("bench", deadlock_in(workspace, protocol));
  sc_core::sc_start();
  EXPECT_LT(from_sc_time(sc_core::sc_time_stamp()), 10 * kMillisecond);
  EXPECT_TRUE(bench.has_stalled());
  EXPECT_THAT(reports_seen,
              testing::Contains(AllOf(HasSubstr("weft/finding/stall"), HasSubstr("a cycle of 5"))));
  EXPECT_EQ(bench.result().status, Status::kStalled);
}

template <unsigned Width>
struct WideMemory : sc_core::sc_module {
  explicit WideMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &WideMemory::read);
  }

  void read(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    std::memset(payload.get_data_ptr(), Width / 8, payload.get_data_length());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<WideMemory, Width> socket{"socket"};
};

}  // namespace

TEST(OwnScStart, FindsACreditDeadlock) { expect_stall_under_own_sc_start("infiniband"); }
TEST(OwnScStart, FindsAPauseDeadlock) { expect_stall_under_own_sc_start("roce"); }

TEST(OwnScStart, TakesNoLongWaitForAStall) {
  Testbench bench(
      "bench", Scenario::parse(kOnePacket +
                               "fault.f = { kind = 'pause_storm', host = 0, duration = '20ms' }"));
  bench.post({1, 0, 100'000, kMillisecond});
  sc_core::sc_start();
  EXPECT_EQ(bench.result().status, Status::kCompleted);
  EXPECT_GT(bench.result().end_ps, 20 * kMillisecond);
}

TEST(Findings, GoToTheReportHandlerOnceEach) {
  keep_reports();
  sc_core::sc_report_handler::set_verbosity_level(sc_core::SC_HIGH);
  Testbench bench("bench", Scenario::parse(kOnePacket + "switch.pfc.headroom = '1KiB'"));
  sc_core::sc_start();
  EXPECT_THAT(reports_seen,
              ElementsAre(HasSubstr("weft/finding/ledger switch0"),
                          HasSubstr("weft/finding/warning switch0: a lossless priority can drop")));
  bench.result();
  bench.result();
  EXPECT_THAT(reports_seen,
              ElementsAre(testing::_, testing::_, HasSubstr("weft/finding/bottleneck"),
                          HasSubstr("weft/finding/rough"), HasSubstr("weft/finding/estimate")));
}

TEST(Findings, TakeTheActionsThatAUserSets) {
  sc_core::sc_report_handler::set_actions("weft/finding/warning", sc_core::SC_THROW);
  Testbench bench("bench", Scenario::parse(kOnePacket + "switch.pfc.headroom = '1KiB'"));
  EXPECT_THAT(error_of([] { sc_core::sc_start(); }), HasSubstr("a lossless priority can drop"));
}

TEST(Hierarchy, NamesEveryBlock) {
  Testbench bench("bench", Scenario::parse(R"(
    switch = { architecture = "input_voq", pfc.watchdog = "1ms" }
    hca.preset = "connectx7"
    element.tap = { model = "checker", link = ["host0", "switch0"] })"));
  for (const std::string name :
       {"switch0.port3", "switch0.pipeline", "switch0.traffic_manager", "switch0.buffer_policy",
        "switch0.crossbar", "switch0.arbiter", "switch0.agent", "switch0.watchdog", "host0.port0",
        "host0.transport", "host0.queue_pair_scheduler", "host0.dma_engine", "element_tap"})
    EXPECT_NE(sc_core::sc_find_object(("bench.fabric." + name).c_str()), nullptr) << name;
}

TEST(ScTrace, ShowsCreditsAtTheirExactTimes) {
  const Workspace workspace;
  keep_reports();
  Testbench bench("bench", Scenario::parse(kOnePacket + "fabric.protocol = 'infiniband'"));
  sc_core::sc_trace_file* file =
      sc_core::sc_create_vcd_trace_file((workspace.path() + "/own").c_str());
  sc_trace(file, bench, "top");
  run_alone(bench);
  sc_core::sc_close_vcd_trace_file(file);
  const std::string dump = workspace.read("own.vcd");
  EXPECT_THAT(dump, AllOf(HasSubstr("queue_bytes"), HasSubstr("credits")));
  // The switch sends at 302 ns, and 4,138 B take 65 of 2,048 credits.
  EXPECT_THAT(dump, testing::ContainsRegex("#302000\n(b[01]+ [a-z]+\n)*b0?11110111111 "));
}

TEST(ScTrace, RefusesAPortThatDoesNotExist) {
  Testbench bench("bench", Scenario());
  EXPECT_THAT(error_of([&] { bench.trace_ports(nullptr, "switch0:99"); }),
              HasSubstr("switch0 has no port"));
}

TEST(DmaSocket, BindsToAnyWidth) {
  keep_reports();
  Testbench bench("bench", Scenario::parse("hca.preset = 'connectx7'"));
  Verbs direct("direct", bench.host(1));
  WideMemory<512> wide("wide");
  direct.dma.bind(wide.socket);
  Verbs adapted("adapted", bench.host(2));
  BlockingAdapter adapter("adapter");
  WideMemory<64> narrow("narrow");
  adapted.dma(adapter.target);
  adapter.initiator(narrow.socket);
  Verbs receiver("receiver", bench.host(0));
  sc_core::sc_start(sc_core::SC_ZERO_TIME);

  std::array<std::uint8_t, 2> landed{};
  std::uint64_t address = receiver.register_memory(landed.data(), 2).address;
  for (Verbs* sender : {&direct, &adapted}) {
    const auto pair = sender->create_queue_pair();
    Verbs::connect(pair, receiver.create_queue_pair());
    sender->post(pair,
                 {0, Operation::kWrite, {sender->register_memory(std::uint64_t{0}, 1)}, address++});
  }
  sc_core::sc_start();
  EXPECT_THAT(landed, ElementsAre(64, 8));
}

}  // namespace weft
