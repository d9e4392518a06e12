#pragma once

#include <array>
#include <cstdint>

#include <weft/wire/address.hpp>

namespace weft {

/// The coordinates of the switches of a mesh or a torus. Switches are numbered with x changing
/// fastest, in the same way in each plane. Hosts are numbered switch by switch. Only neighbours are
/// linked.
struct SwitchGrid {
  static constexpr int kDimensions = 3;

  /// The dimension and the direction in which a link points.
  struct Heading {
    int dimension = kDimensions;  ///< kDimensions means a link to a host
    bool is_up = false;
  };

  std::array<int, kDimensions> sizes{1, 1, 1};
  int hosts_per_switch = 1;
  bool wraps = false;

  int switch_count() const { return stride(kDimensions); }
  /// True if a link, the dateline, joins the last switch of a dimension to the first. A dimension
  /// of two switches needs no such link.
  bool is_ring(int dimension) const { return wraps && sizes[dimension] > 2; }

  /// Returns one coordinate of a switch. `index` is the switch's index among the switches.
  int coordinate(std::uint32_t index, int dimension) const {
    return static_cast<int>(index) / stride(dimension) % sizes[dimension];
  }
  /// Returns the switch that has the coordinate `to` in this dimension, and the same other
  /// coordinates.
  std::uint32_t moved(std::uint32_t index, int dimension, int to) const {
    return static_cast<std::uint32_t>(static_cast<int>(index) +
                                      (to - coordinate(index, dimension)) * stride(dimension));
  }
  /// Returns a host's switch in the first plane.
  std::uint32_t switch_of(HostId host) const {
    return host / static_cast<HostId>(hosts_per_switch);
  }

  /// Returns the heading of the link between two neighbours.
  Heading heading(std::uint32_t from, std::uint32_t to) const {
    for (int dimension = 0; dimension < kDimensions; ++dimension) {
      const int rise = coordinate(to, dimension) - coordinate(from, dimension);
      if (rise != 0) return {dimension, rise == 1 || rise < -1};
    }
    return {};
  }

 private:
  int stride(int dimension) const {
    int switches = 1;
    for (int lower = 0; lower < dimension; ++lower) switches *= sizes[lower];
    return switches;
  }
};

}  // namespace weft
