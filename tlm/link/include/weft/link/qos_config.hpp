#pragma once

#include <array>
#include <vector>

#include <weft/wire/framing.hpp>

namespace weft {

/// An entry of an InfiniBand arbitration table.
struct LaneWeight {
  Lane lane = 0;
  int blocks = 0;  ///< of 64 bytes, whatever the credit block
};

/// The lanes to which a table gives a turn.
LaneMask lanes_in(const std::vector<LaneWeight>& table);

/// How priorities map to lanes and how lanes share a link.
struct QosConfig {
  Protocol protocol = Protocol::kRoce;
  int lanes = kEthernetPriorities;
  /// kNoLane where a priority does not exist or is discarded.
  std::array<Lane, kServiceLevels> lane_of{};

  std::vector<LaneWeight> high_table;
  std::vector<LaneWeight> low_table;
  int high_limit = 0;

  LaneMask strict = 0;
  std::array<Bytes, kEthernetPriorities> quantum_bytes{};

  static QosConfig from(const Settings& settings);

  /// False for a lane that no arbitration table gives a turn.
  bool serves(Lane lane) const;
};

}  // namespace weft
