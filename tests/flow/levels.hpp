#pragma once

#include "support/testing.hpp"

namespace weft::test {

/// Runs a scenario at the given level. It adds no link checkers, since those need packets.
inline Run run_at(const std::string& fidelity, const std::string& toml,
                  const std::vector<std::string>& assignments = {},
                  Ending expected = Ending::kPasses) {
  const Workspace space;
  space.write("s.toml", toml);
  std::string command = "weft run s.toml --out out --set fidelity=" + fidelity;
  for (const std::string& assignment : assignments) command += " --set '" + assignment + "'";
  const Outcome outcome = space.shell(command);
  EXPECT_EQ(outcome.exit_status, static_cast<int>(expected)) << outcome.err << outcome.out;
  Run run = space.results_in("out");
  static_cast<Outcome&>(run) = outcome;
  return run;
}

inline Run run_flows(const std::string& toml, const std::vector<std::string>& assignments = {}) {
  return run_at("flow", toml, assignments);
}

/// A metric's value at flow level, divided by its value at packet level.
inline double flows_over_packets(const std::string& toml,
                                 const std::vector<std::string>& assignments = {},
                                 const std::string& metric = "time.end_ns") {
  return run_flows(toml, assignments)[metric] / run_at("packet", toml, assignments)[metric];
}

}  // namespace weft::test
