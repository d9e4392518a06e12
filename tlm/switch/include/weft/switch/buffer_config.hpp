#pragma once

#include <optional>

#include <weft/switch/buffer_policy.hpp>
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

  /// An Ethernet switch has a pool of cells. An InfiniBand switch has only its lanes' buffers.
  bool has_shared_pool = true;

  // The pool.
  BufferPolicyScheme policy{};
  BufferPolicyTraits policy_traits{};
  Bytes reserved_bytes = 0;
  ThresholdConfig ingress{};
  ThresholdConfig lossy_egress{};
  ThresholdConfig lossless_egress{};
  std::optional<Bytes> headroom_bytes{};  ///< unset: computed for each port
  std::optional<Bytes> shared_headroom_bytes{};
  Bytes xon_offset_bytes = 0;

  /// Each port and lane that has credits has this to itself.
  Bytes lane_bytes = 0;

  static BufferConfig from(const Settings& settings, const LinkConfig& link);

  Cells cells_in(Bytes bytes) const { return divide_up(bytes, cell_bytes); }
};

}  // namespace weft
