#pragma once

#include <optional>
#include <string>
#include <vector>

namespace weft {

/// The traces that a user has asked for, as typed on the command line. An empty field asks for
/// nothing.
struct TraceRequest {
  std::string sample_interval{};
  std::vector<std::string> traced_ports{};
  std::vector<int> lanes{};  ///< to trace; if empty, those that the scenario uses
  std::string captured_port{};
  // These three have the syntax of a NumberChoice.
  std::optional<std::string> ranks{};
  std::optional<std::string> flows{};
  std::string packets = "0-15";  ///< of each traced flow
};

}  // namespace weft
