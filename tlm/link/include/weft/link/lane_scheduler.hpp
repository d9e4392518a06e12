#pragma once

#include <array>
#include <memory>
#include <vector>

#include <weft/wire/framing.hpp>

namespace weft {

/// Shares an output between lanes. It is asked only when several are ready, so weights count
/// contended traffic alone.
class LaneScheduler {
 public:
  virtual ~LaneScheduler() = default;

  /// The lane whose turn it is. Asking again before `charge` gives the same answer.
  virtual Lane pick(LaneMask ready) = 0;

  /// Records that the lane last picked has sent a packet.
  virtual void charge(Bytes frame_bytes) = 0;
};

/// An entry of an InfiniBand arbitration table.
struct LaneWeight {
  Lane lane = 0;
  int blocks = 0;  ///< of 64 bytes, whatever the credit block
};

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

  std::unique_ptr<LaneScheduler> make_scheduler() const;
};

}  // namespace weft
