// A fabric inside a user's own simulation.

#include <weft/harness/result_folder.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// Posts each message at its start, and counts a clock's edges meanwhile.
class User : public sc_core::sc_module {
 public:
  User(const sc_core::sc_module_name& name, Testbench& bench, std::vector<Message> messages)
      : sc_module(name), bench_(bench), messages_(std::move(messages)) {
    SC_HAS_PROCESS(User);
    SC_THREAD(post_all);
    SC_METHOD(tick);
    sensitive << clock_.posedge_event();
    dont_initialize();
  }

  int edges = 0;

 private:
  void post_all() {
    for (Message message : messages_) {
      wait(to_sc_time(message.start_ps) - sc_core::sc_time_stamp());
      message.start_ps = 0;
      bench_.post(message);
    }
  }

  void tick() { ++edges; }

  Testbench& bench_;
  std::vector<Message> messages_;
  sc_core::sc_clock clock_{"clock", 3, sc_core::SC_NS};
};

/// A congested mix of messages at irregular times. Every fifth is posted on a clock edge of the
/// switches, at the same instant as their events. Some are posted at the same time as another.
std::vector<Message> odd_messages() {
  Random random(1, "messages");
  std::vector<Message> messages;
  Picoseconds now = 0;
  for (int i = 0; i < 120; ++i) {
    if (i % 7 != 0) now += static_cast<Picoseconds>(random.below(400'000) | 1);
    if (i % 5 == 0) now = divide_up(now, kNanosecond) * kNanosecond;
    messages.push_back({static_cast<HostId>(2 + random.below(14)),
                        static_cast<HostId>(random.below(2)),
                        static_cast<Bytes>(1 + random.below(200'000)), now});
  }
  return messages;
}

void expect_same_as_scenario(const std::string& fabric, const std::string& congestion_metric) {
  const std::vector<Message> messages = odd_messages();
  std::string flows;
  for (const Message& message : messages) {
    flows += fmt::format("{{ src = {}, dst = {}, size = {}, start = '{}ps' }},", message.source,
                         message.destination, message.bytes, message.start_ps);
  }
  const Workspace workspace;
  const auto expected =
      workspace.run(fabric + "\ntraffic.user = { pattern = 'flows', flows = [" + flows + "] }");
  ASSERT_GT(expected[congestion_metric], 0);

  Testbench bench("bench", Scenario::parse(fabric));
  User user("user", bench, messages);
  ResultFolder folder(workspace.path() + "/own", bench);
  bench.on_flow_finished(
      [](const Flow& flow) { EXPECT_EQ(flow.finish_ps, from_sc_time(sc_core::sc_time_stamp())); });
  for (int step = 0; step < 3000; ++step) sc_core::sc_start(333'337, sc_core::SC_PS);
  folder.finish(bench.result(), {});

  EXPECT_EQ(user.edges, divide_up(3000 * 333'337, 3000));
  EXPECT_EQ(workspace.results_in("own").metrics, expected.metrics);
  EXPECT_EQ(workspace.read("own/flows.csv"), workspace.read("results/flows.csv"));
  EXPECT_EQ(workspace.read("own/ports.csv"), workspace.read("results/ports.csv"));
}

}  // namespace

TEST(UserThread, GetsTheScenariosResultsOnRoce) {
  expect_same_as_scenario(R"(
    fabric.topology = "leaf_spine"
    switch = { buffer.size = "2MiB", ecn = { kmin = "200KB", kmax = "800KB" } }
    hca.dcqcn = { min_rate = "20Gbps", increase_period = "20us" })",
                          "pfc.pauses");
}

TEST(UserThread, GetsTheScenariosResultsOnInfiniband) {
  expect_same_as_scenario(
      R"(fabric = { protocol = "infiniband", topology = "fat_tree", radix = 4 })",
      "credits.updates");
}

TEST(UserThread, GetsTheScenariosResultsThroughDmaEngines) {
  expect_same_as_scenario(R"(
    fabric = { protocol = "infiniband", topology = "leaf_spine" }
    hca = { preset = "connectx6", congestion = "infiniband" })",
                          "ecn.marks");
}

TEST(Testbench, NamesItsBlocksAndRefusesABadMessage) {
  Testbench bench("bench", Scenario());
  for (const std::string name :
       {"host0.port0_tx", "switch0.ingress_buffer", "switch0.router", "switch0.ecn_marker"}) {
    EXPECT_NE(sc_core::sc_find_object(("bench.fabric." + name).c_str()), nullptr) << name;
  }
  EXPECT_THAT(error_of([&] { bench.post({0, 99, 1}); }), HasSubstr("host 99 does not exist"));
}

TEST(Testbench, AnIdleFabricLeavesTheKernelNothingToDo) {
  Testbench bench("bench", Scenario());
  bench.post({1, 0, 100'000, kSecond});
  sc_core::sc_start();
  EXPECT_EQ(bench.result().status, Status::kCompleted);
  EXPECT_LT(sc_core::sc_delta_count(), 1000);
}

}  // namespace weft
