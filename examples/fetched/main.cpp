// Runs a scenario file from C++, and reads the result.

#include <cstdio>

#include <weft/harness/testbench.hpp>

int sc_main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("Usage: fetched SCENARIO\n", stderr);
    return weft::kExitBadInput;
  }
  try {
    weft::Testbench bench("bench", weft::Scenario::load(argv[1]));
    const weft::Result result = weft::run_alone(bench);
    std::printf("%.0f flows completed in %.0f ns\n", result.metrics.at("flows.completed"),
                weft::in_ns(result.end_ps));
    return result.exit_status();
  } catch (const weft::InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return weft::kExitBadInput;
  }
}
