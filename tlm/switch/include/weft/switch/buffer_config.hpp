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

/// The buffer's settings for one priority at one port, as an input and as an output.
struct BufferClass {
  struct Limits {
    Bytes reserved_bytes = 0;
    ThresholdConfig ingress{};
    ThresholdConfig egress{};
  };

  Limits lossless{};  ///< for a packet that came in where it can be paused
  Limits lossy{};
  bool may_pause = true;
  std::optional<Bytes> headroom_bytes{};
  Bytes xon_offset_bytes = 0;
  Bytes queue_reserved_bytes = 0;
  RedCurve wred{kUnlimited, kUnlimited, RedCurve::fixed_point(1)};
  /// A lossy priority may use another's account at its input, and another's output queue.
  Lane group = 0;
  Lane queue = 0;
};

using BufferClasses = std::array<BufferClass, kEthernetPriorities>;

struct PoolConfig {
  /// How the bottleneck names the pool.
  struct Shortage {
    std::string text;
    Resource resource{Resource::Kind::kShortage, text.c_str()};
  };

  std::string name;
  std::optional<Bytes> size_bytes;  ///< of all slices; unset for what is left
  LaneMask priorities;
  /// An egress pool is no memory of its own, but a second count of what the others hold.
  bool is_egress;
  std::shared_ptr<const Shortage> shortage;
};

struct BufferConfig {
  /// Memory that comes on top of `size_bytes`.
  enum class Extra : std::uint8_t { kNothing, kReserves, kReservesAndHeadroom };

  std::optional<Bytes> size_bytes{};  ///< unset: whatever the lanes' buffers come to
  Bytes cell_bytes = 1;

  /// An Ethernet switch has a pool of cells. An InfiniBand switch has only its lanes' buffers.
  bool has_shared_pool = true;

  // The memory.
  Extra extra = Extra::kNothing;
  int slices = 1;
  std::optional<double> write_cells_per_cycle{};  ///< of each slice
  std::optional<double> read_cells_per_cycle{};
  std::optional<std::int64_t> descriptors{};
  std::vector<PoolConfig> pools{};
  Bytes port_reserved_bytes = 0;
  /// That value was meant for a memory of another size, so all ports get at most a tenth of this
  /// one.
  bool caps_port_reserves = false;
  std::optional<Bytes> shared_headroom_bytes{};

  BufferPolicyScheme policy{};
  BufferPolicyTraits policy_traits{};

  // For each port and priority, unless a pool or a class says otherwise.
  Bytes reserved_bytes = 0;
  Bytes queue_reserved_bytes = 0;
  ThresholdConfig ingress{};
  ThresholdConfig lossy_egress{};
  ThresholdConfig lossless_egress{};
  std::optional<Bytes> headroom_bytes{};  ///< unset: computed for each port
  Bytes xon_offset_bytes = 0;
  /// Empty if none does.
  ByPort<BufferClasses> classes{};

  /// Each port and lane that has credits has this to itself.
  Bytes lane_bytes = 0;

  static BufferConfig from(const Settings& settings, const LinkConfig& link);

  Cells cells_in(Bytes bytes) const { return divide_up(bytes, cell_bytes); }
  /// What the priorities have where no pool or class says otherwise.
  BufferClasses general_classes() const;
};

}  // namespace weft
