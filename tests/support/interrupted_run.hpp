#pragma once

#include "support/testing.hpp"

namespace weft {

/// Interrupts an endless scenario once it has written some flows to `out`, and gives its results.
inline test::Run interrupted_run(const Workspace& workspace, const std::string& toml,
                                 const std::string& options = "") {
  workspace.write("s.toml", toml);
  const auto outcome = workspace.shell(fmt::format(
      "weft run s.toml {} --out out & "
      "until [ -n \"$(find out -name 'flows*' -size +0)\" ]; do sleep 0.1; done; kill -INT $!; "
      "wait $!",
      options));
  EXPECT_EQ(outcome.exit_status, 130);
  test::Run result = workspace.results_in("out");
  EXPECT_EQ(result.status, "interrupted");
  EXPECT_EQ(result.flows.size(), result["flows.total"]);
  return result;
}

}  // namespace weft
