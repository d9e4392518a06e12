#pragma once

#include <cstdint>
#include <string>

namespace weft {

/// A small, valid scenario that depends only on the seed.
///
/// Its expectations act as a scoreboard. All flows and jobs must finish. No flow may beat its best
/// time. Nothing may be dropped for a cause that the settings rule out. Flows that keep to one path
/// must stay in order. The run itself also checks conservation, verified data and the link
/// protocol.
struct RandomScenario {
  explicit RandomScenario(std::uint64_t seed);

  /// Writes NAME.toml and returns its path. If the scenario has a topology file or forwarding
  /// tables, this also writes NAME.net or NAME.net.lfts.
  std::string write_into(const std::string& folder) const;

  std::string name;
  std::string toml;
  std::string topology;
  std::string routes;
};

}  // namespace weft
