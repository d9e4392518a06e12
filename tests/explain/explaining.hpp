#pragma once

#include <nlohmann/json.hpp>

#include "support/testing.hpp"

namespace weft {

/// What `weft explain --json` printed.
struct Explained {
  /// The total time of the causes with this name, at the places whose names start with `where`.
  double ns(const std::string& cause, const std::string& where = "") const {
    double sum = 0;
    for (const auto& part : json["causes"]) {
      if (part["cause"] == cause && part["where"].get<std::string>().rfind(where, 0) == 0)
        sum += part["ns"].get<double>();
    }
    return sum;
  }
  double all_ns() const {
    double sum = 0;
    for (const auto& part : json["causes"]) sum += part["ns"].get<double>();
    return sum;
  }
  double fct_ns() const { return json["fct_ns"]; }
  double best_ns() const { return json["best_fct_ns"]; }
  double lost_ns() const { return fct_ns() - best_ns(); }

  nlohmann::json json;
};

inline Explained explain_in(const Workspace& workspace, const std::string& arguments) {
  const test::Outcome outcome = workspace.shell("weft explain --json " + arguments);
  EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
  Explained explained{nlohmann::json::parse(outcome.out)};
  EXPECT_NEAR(explained.all_ns(), explained.lost_ns(), 0.001 * explained.lost_ns() + 0.1);
  return explained;
}

inline Explained explained(const std::string& toml, const std::string& options = "") {
  const Workspace workspace;
  workspace.write("s.toml", toml);
  return explain_in(workspace, "s.toml " + options);
}

/// A packet takes 84 ns to send and a cable takes 1 us. Switches and adapters take no time.
inline const std::string kPlainLinks = R"(
  link = { rate = "100Gbps", delay = "1us", mtu = "1000B", overhead = "50B" }
  switch.preset = "ideal"
  hca.preset = "ideal"
)";
inline const std::string kPlainFabric = kPlainLinks + "hca.congestion = 'none'\n";
constexpr double kPacketNs = 84;

}  // namespace weft
