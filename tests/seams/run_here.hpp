#pragma once

#include <weft/harness/testbench.hpp>

#include "support/testing.hpp"

namespace weft {

/// Runs a scenario in this process, which has the tests' own blocks, with a checker in every link.
/// A process can do that only once.
inline Result run_here(const std::string& toml, const std::vector<std::string>& assignments = {}) {
  Scenario scenario = Scenario::parse(toml);
  scenario.override_with({"link.check=true"});
  scenario.override_with(assignments);
  Testbench bench("bench", scenario);
  bench.mute_reports();
  Result result = run_alone(bench);
  EXPECT_THAT(result.failures(), testing::IsEmpty());
  return result;
}

inline std::string refusal_of_plan(const std::string& toml) {
  return error_of([&] { RunPlan{Scenario::parse(toml)}; });
}

/// A write of one packet from host 1 to host 0, through one switch whose clock is 1 GHz.
inline const std::string kOnePacket = R"(
  fabric.hosts = 2
  link.delay = "100ns"
  traffic.t = { pattern = "flows", flows = [{ src = 1, dst = 0, size = 4096 }] }
)";
/// The latency of kOnePacket. Its header has crossed the first cable by the clock edge at 102 ns.
/// Then come 250 ns of pipeline, the second cable, and 4,194 B at 400 Gb/s.
constexpr double kOnePacketNs = 102 + 250 + 100 + 83.88;

}  // namespace weft
