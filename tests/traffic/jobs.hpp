#pragma once

#include <weft/base/detail/text.hpp>

#include "support/testing.hpp"

namespace weft {

/// Runs a scenario. `keys` are assignments to the traffic table "job", separated by spaces.
inline test::Run run_job(const std::string& toml, const std::string& keys,
                         std::vector<std::string> others = {}) {
  for (const std::string& key : split_words(keys)) others.push_back("traffic.job." + key);
  return run(toml, others);
}

/// The error that `weft check` gives for the scenario with `keys` appended.
inline std::string refusal_of(const std::string& toml, const std::string& keys) {
  const Workspace space;
  space.write("s.toml", toml + keys);
  const test::Outcome outcome = space.shell("weft check s.toml");
  EXPECT_EQ(outcome.exit_status, 2) << keys;
  return outcome.err;
}

}  // namespace weft
