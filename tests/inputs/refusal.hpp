#pragma once

#include <string>

#include "support/testing.hpp"

namespace weft::test {

/// The error that `weft check` gives for a scenario that it must refuse. `file` is written to a
/// file "f", which the scenario may name.
inline std::string refusal_of(const std::string& toml, const std::string& file = "") {
  const Workspace space;
  space.write("s.toml", toml);
  space.write("f", file);
  const Outcome outcome = space.shell("weft check s.toml");
  EXPECT_EQ(outcome.exit_status, 2) << toml.substr(0, 200) << "\n" << file.substr(0, 200);
  return outcome.err;
}

const std::string kTopologyFile = "fabric = { topology = 'file', file = 'f' }\n";
const std::string kTrafficFile = "[traffic.a]\npattern = 'file'\nfile = 'f'\n";

}  // namespace weft::test
