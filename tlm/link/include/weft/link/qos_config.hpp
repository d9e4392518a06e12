#pragma once

#include <array>
#include <optional>
#include <vector>

#include <weft/wire/framing.hpp>

namespace weft {

/// An entry of an InfiniBand arbitration table.
struct LaneWeight {
  Lane lane = 0;
  int blocks = 0;  ///< the weight, in blocks of 64 bytes whatever the size of a credit
};

/// The lanes that have a non-zero weight in a table.
LaneMask lanes_in(const std::vector<LaneWeight>& table);

/// A shaper's rate, in bits of frames or in packets per second. Zero means that no rate is set.
struct MeterRate {
  BitsPerSecond bits = 0;
  std::int64_t packets_per_second = 0;

  explicit operator bool() const { return bits != 0 || packets_per_second != 0; }
};

/// The minimum and maximum rates of a queue or a port.
struct Shaping {
  MeterRate min{};
  MeterRate max{};
  Bytes burst_bytes = Bytes{16} * 1024;
};

/// The bytes per round that one unit of deficit round-robin weight gives.
constexpr Bytes kQuantumBytes = 1024;

/// How priorities map to lanes and how lanes share a link.
struct QosConfig {
  Protocol protocol = Protocol::kRoce;
  int lanes = kEthernetPriorities;
  /// The lane of each priority. It is kNoLane if the priority does not exist or is discarded.
  std::array<Lane, kServiceLevels> lane_of{};

  /// InfiniBand's arbitration tables, from `link.qos.high`, `low` and `high_limit`.
  std::vector<LaneWeight> high_table;
  std::vector<LaneWeight> low_table;
  int high_limit = 0;

  /// Ethernet's strict priorities and weights, from `link.qos.strict` and `weights`.
  LaneMask strict = 0;
  std::array<Bytes, kEthernetPriorities> quantum_bytes{};

  // The next three are set only at a switch's port.
  std::array<std::optional<std::int64_t>, kEthernetPriorities> given_level{};
  std::array<Shaping, kEthernetPriorities> lane_shaping{};
  Shaping port_shaping{};

  static QosConfig from(const Settings& settings);

  /// A lane's strict-priority level on Ethernet. A higher level is served first, and the lanes of
  /// one level share the link in proportion to their quanta.
  std::int64_t level(Lane lane) const {
    return given_level[lane].value_or(has_lane(strict, lane) ? lane + 1 : 0);
  }
  bool is_shaped() const;

  /// False for a lane that has no weight in either arbitration table.
  bool serves(Lane lane) const;
};

}  // namespace weft
