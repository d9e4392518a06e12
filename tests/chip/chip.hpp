#pragma once

// Scenarios and helpers that the tests of this folder share.

#include <string>
#include <vector>

#include <fmt/format.h>

#include <weft/harness/run_plan.hpp>

#include "support/testing.hpp"

namespace weft {

using Keys = std::vector<std::string>;

inline Keys and_keys(Keys keys, const Keys& more) {
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

/// One switch, with nothing that slows a sender.
inline const std::string kBareSwitch = R"(
  stop = "2ms"
  fabric.hosts = 12
  link.rate = "100Gbps"
  hca.congestion = "none"
  switch.ecn.enabled = false
)";
inline const std::string kLossySwitch = kBareSwitch + "switch.pfc.enabled = false\n";

/// The frame of a write's full packet, and the memory that it takes in cells of 256 B.
constexpr double kFrameBytes = 4096 + 58;
constexpr double kPacketMemoryBytes = 17 * 256;

/// A traffic table with one unreliable write for each pair of hosts. The writes outlast the run.
inline std::string streams(const std::string& name, const std::vector<std::pair<int, int>>& pairs,
                           const std::string& more = "") {
  std::string flows;
  for (const auto& [source, destination] : pairs)
    flows += fmt::format("{{ src = {}, dst = {}, size = '10GB' }},", source, destination);
  return fmt::format("traffic.{}={{ pattern = 'flows', transport = 'uc', flows = [{}]{}{} }}", name,
                     flows, more.empty() ? "" : ", ", more);
}

/// A setting that makes these output ports stop after their first packet.
inline std::string stopped(const std::string& ports) {
  return "switch.class.stopped={ ports = [" + ports +
         "], port_max_rate = '1Kbps', port_burst = 1 }";
}

/// The port's mean rate of frame bytes, over the 2 ms of kBareSwitch.
inline double gbps_sent(const test::Run& result, int port) {
  return 8 * 4 * result.port("switch0", port, "PortXmitData") / 2e6;
}

inline double peak_queue(const test::Run& result, int port) {
  return result.port("switch0", port, "peak_queue_bytes");
}

inline std::string refusal_of_chip(const std::string& toml, const Keys& keys) {
  return error_of([&] {
    Scenario scenario = Scenario::parse(toml);
    scenario.override_with(keys);
    RunPlan{scenario};
  });
}

}  // namespace weft
