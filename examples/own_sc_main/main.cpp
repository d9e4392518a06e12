// A fabric inside a simulation of your own: a clocked producer writes to host 0, and waits for each
// write to complete before it makes the next.

#include <cstdio>

#include <systemc>

#include <weft/harness/testbench.hpp>

class Producer : public sc_core::sc_module {
 public:
  Producer(const sc_core::sc_module_name& name, weft::Testbench& bench)
      : sc_module(name), bench_(bench) {
#if SC_VERSION_MAJOR < 3
    SC_HAS_PROCESS(Producer);
#endif
    SC_THREAD(produce);
  }

 private:
  void produce() {
    for (weft::HostId host = 1; host < 16; host += 5) {
      wait(clock_.posedge_event());
      bench_.post({/*source=*/host, /*destination=*/0, /*bytes=*/65'536});
      wait(bench_.flow_finished_event());
    }
  }

  weft::Testbench& bench_;
  sc_core::sc_clock clock_{"clock", 10, sc_core::SC_NS};
};

int sc_main(int /*argc*/, char** /*argv*/) {
  weft::Scenario scenario;  // or weft::Scenario::load("fabric.toml")
  scenario.settings.set("fabric.topology", "leaf_spine").set("link.rate", "200Gbps");

  weft::Testbench bench("bench", scenario);
  const Producer producer("producer", bench);
  bench.on_flow_finished([](const weft::Flow& flow) {
    std::printf("host%u took %.1f ns\n", flow.message.source, weft::in_ns(flow.completion_ps()));
  });
  sc_core::sc_start(100, sc_core::SC_US);

  const weft::Result result = bench.result();
  std::printf("%.0f flows completed\n", result.metrics.at("flows.completed"));
  return result.exit_status();
}
