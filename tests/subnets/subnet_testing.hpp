#pragma once

#include <set>
#include <string>
#include <vector>

#include <weft/base/detail/text.hpp>

#include "support/testing.hpp"

namespace weft {

using testing::Not;

/// A line of a scenario, with a traffic table of one flow.
inline std::string flow(const std::string& name, int source, int destination, int bytes,
                        const std::string& keys = "") {
  return fmt::format(
      "traffic.{} = {{ pattern = 'flows', flows = [{{ src = {}, dst = {}, size = {} }}]{}{} }}\n",
      name, source, destination, bytes, keys.empty() ? "" : ", ", keys);
}

inline std::string refusal_of(const std::string& scenario, const Workspace& at = {}) {
  at.write("s.toml", scenario);
  const test::Outcome outcome = at.shell("weft check s.toml");
  EXPECT_EQ(outcome.exit_status, 2) << outcome.out;
  return outcome.err;
}

/// The fields of each packet in out/capture.pcap, with commas between them.
inline std::vector<std::string> captured_fields(const Workspace& at, const std::string& fields) {
  return at.tshark("infiniband.bth", "-E separator=, " + fields);
}

}  // namespace weft
