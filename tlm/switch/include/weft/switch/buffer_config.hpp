#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <weft/switch/buffer_policy.hpp>
#include <weft/switch/by_port.hpp>
#include <weft/switch/red_curve.hpp>
#include <weft/switch/threshold.hpp>
#include <weft/wire/packet.hpp>

namespace weft {

class Settings;

/// The buffer settings for one priority at one port, both as an input and as an output.
struct BufferClass {
  /// The reserve and the thresholds that apply to a packet.
  struct Limits {
    Bytes reserved_bytes = 0;
    ThresholdConfig ingress{};
    ThresholdConfig egress{};
  };

  Limits lossless{};  ///< for a packet whose input port can pause its priority
  Limits lossy{};
  /// If false, the port treats this priority as lossy.
  bool may_pause = true;
  std::optional<Bytes> headroom_bytes{};
  Bytes xon_offset_bytes = 0;
  Bytes queue_reserved_bytes = 0;
  RedCurve wred{kUnlimited, kUnlimited, RedCurve::fixed_point(1)};
  /// The priority whose ingress account this priority uses. Only lossy priorities may share.
  Lane group = 0;
  /// The priority whose output queue this priority uses. Only lossy priorities may share.
  Lane queue = 0;
};

/// The buffer settings of one port, indexed by priority.
using BufferClasses = std::array<BufferClass, kEthernetPriorities>;

/// A buffer pool, as one `[switch.pool.NAME]` table describes it.
struct PoolConfig {
  /// The resource that the bottleneck report names when this pool is short of cells.
  struct Shortage {
    std::string text;
    Resource resource{Resource::Kind::kShortage, text.c_str()};
  };

  std::string name;
  /// The size, summed over all slices. If it is unset, the pool takes the memory that is left.
  std::optional<Bytes> size_bytes;
  LaneMask priorities;
  /// An egress pool has no memory of its own. It counts the cells of the ingress pools a second
  /// time, by output queue.
  bool is_egress;
  std::shared_ptr<const Shortage> shortage;
};

/// The size, division, thresholds and policy of a switch's packet memory.
struct BufferConfig {
  /// The kinds of memory that come in addition to `size_bytes`.
  enum class Extra : std::uint8_t { kNothing, kReserves, kReservesAndHeadroom };

  std::optional<Bytes> size_bytes{};  ///< unset: the sum of the lane buffers
  Bytes cell_bytes = 1;

  /// True for an Ethernet switch, which has a pool of cells. An InfiniBand switch has only a buffer
  /// for each port and lane.
  bool has_shared_pool = true;

  // The size and the division of the memory.
  Extra extra = Extra::kNothing;
  int slices = 1;
  std::optional<double> write_cells_per_cycle{};  ///< per slice
  std::optional<double> read_cells_per_cycle{};
  std::optional<std::int64_t> descriptors{};
  std::vector<PoolConfig> pools{};
  Bytes port_reserved_bytes = 0;
  /// True if `port_reserved_bytes` was meant for a memory of another size. The reserves of all
  /// ports together are then limited to a tenth of this memory.
  bool caps_port_reserves = false;
  std::optional<Bytes> shared_headroom_bytes{};

  BufferPolicyScheme policy{};
  BufferPolicyTraits policy_traits{};

  // The settings of each port and priority, unless a pool or a class overrides them.
  Bytes reserved_bytes = 0;
  Bytes queue_reserved_bytes = 0;
  ThresholdConfig ingress{};
  ThresholdConfig lossy_egress{};
  ThresholdConfig lossless_egress{};
  std::optional<Bytes> headroom_bytes{};  ///< unset: computed for each port
  Bytes xon_offset_bytes = 0;
  /// The settings after pools and classes have overridden them. Empty if there are no overrides.
  ByPort<BufferClasses> classes{};

  /// The size of the private buffer of each port and lane that uses credits.
  Bytes lane_bytes = 0;

  /// Reads the `switch.buffer` keys and the related tables. Throws InputError.
  static BufferConfig from(const Settings& settings, const LinkConfig& link);

  Cells cells_in(Bytes bytes) const { return divide_up(bytes, cell_bytes); }
  /// Returns the settings that apply to each priority where no pool or class overrides them.
  BufferClasses general_classes() const;
};

}  // namespace weft
