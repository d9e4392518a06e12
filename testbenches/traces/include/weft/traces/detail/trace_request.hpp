#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft {

/// The traces that a user wants of a run, as typed. What is empty is not wanted.
struct TraceRequest {
  std::string sample_interval{};
  std::vector<std::string> traced_ports{};
  std::vector<int> lanes{};  ///< of those ports; empty, those that the scenario names
  std::string captured_port{};
  // Each as a NumberChoice reads it.
  std::optional<std::string> ranks{};
  std::optional<std::string> flows{};
  std::string packets = "0-15";  ///< of each of those flows
};

}  // namespace weft
