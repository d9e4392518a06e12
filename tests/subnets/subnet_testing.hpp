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

/// The given fields of each packet in out/capture.pcap, joined by commas.
inline std::vector<std::string> captured_fields(const Workspace& at, const std::string& fields) {
  const test::Outcome outcome = at.shell(
      "tshark -n -r out/capture.pcap -Y infiniband.bth -E separator=, -T fields " + fields);
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  return split_words(outcome.out);
}

}  // namespace weft
