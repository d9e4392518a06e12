#pragma once

#include <array>
#include <optional>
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

/// A rate in frames' bits, or in packets. Zero is no rate.
struct MeterRate {
  BitsPerSecond bits = 0;
  std::int64_t packets_per_second = 0;

  explicit operator bool() const { return bits != 0 || packets_per_second != 0; }
};

/// The least and the greatest rate of a queue or a port.
struct Shaping {
  MeterRate min{};
  MeterRate max{};
  Bytes burst_bytes = Bytes{16} * 1024;
};

/// Of a deficit round-robin weight.
constexpr Bytes kQuantumBytes = 1024;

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

  // Only at a switch's port.
  std::array<std::optional<std::int64_t>, kEthernetPriorities> given_level{};
  std::array<Shaping, kEthernetPriorities> lane_shaping{};
  Shaping port_shaping{};

  static QosConfig from(const Settings& settings);

  /// On Ethernet, a higher level goes first, and the lanes of one level share by their quanta.
  std::int64_t level(Lane lane) const {
    return given_level[lane].value_or(has_lane(strict, lane) ? lane + 1 : 0);
  }
  bool is_shaped() const;

  /// False for a lane that no arbitration table gives a turn.
  bool serves(Lane lane) const;
};

}  // namespace weft
