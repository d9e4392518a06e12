#pragma once

#include <optional>

#include <weft/wire/packet.hpp>

namespace weft {

class Settings;

/// Limits a queue's share of the pool to a fixed size, to alpha times the free pool, or to both.
struct ThresholdConfig {
  std::optional<double> alpha{};
  std::optional<Bytes> limit_bytes{};
};

struct BufferConfig {
  std::optional<Bytes> size_bytes{};  ///< unset: whatever the lanes' buffers come to
  Bytes cell_bytes = 1;

  // The cell pool of an Ethernet switch.
  Bytes reserved_bytes = 0;
  ThresholdConfig ingress{};
  ThresholdConfig lossy_egress{};
  ThresholdConfig lossless_egress{};
  std::optional<Bytes> headroom_bytes{};  ///< unset: computed for each port
  std::optional<Bytes> shared_headroom_bytes{};
  Bytes xon_offset_bytes = 0;

  /// Under credits, each port and lane has this to itself.
  Bytes lane_bytes = 0;

  static BufferConfig from(const Settings& settings);

  Cells cells_in(Bytes bytes) const { return divide_up(bytes, cell_bytes); }
};

}  // namespace weft
