#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <weft/base/units.hpp>

namespace weft {

/// What an InfiniBand topology file says of the width and speed of one end of a link. A dump names
/// those that the link runs at. An ibsim file gives those that the port allows.
///
/// The functions throw ValueError.
class PortSpeed {
 public:
  /// Takes a dump's "4xQDR" or "4x QDR".
  void read_name(std::string_view text);

  /// Takes the rest of a port's line, after the peer: ibsim's options, and a dump's comment.
  void read_port_line(std::string_view rest);

  /// Takes ibsim's `width=`, `speed=` or `extspeed=`. Any other name changes nothing.
  void read_default(const std::string& name, std::string_view value);

  /// True if both ends name a rate, and the two differ.
  bool contradicts(const PortSpeed& far) const;

  /// True if the link's speed is named only as "???", or by a name that Weft does not know.
  bool is_unknown_with(const PortSpeed& far) const;

  /// The link's rate, or nothing if neither end says anything. A link that has only a width takes
  /// its lanes' speed from `four_lane_rate`. A link whose speed is unknown is refused.
  std::optional<BitsPerSecond> rate_with(const PortSpeed& far, BitsPerSecond four_lane_rate) const;

 private:
  bool find_name(std::string_view text);
  void read_option(char option, std::string_view value);
  unsigned speed_mask() const;

  std::optional<BitsPerSecond> named_rate_;
  std::string unknown_name_;
  // Masks with the bits of the PortInfo attribute. They are 0 where the file gives none.
  unsigned widths_ = 0;
  unsigned speeds_ = 0;
  unsigned extended_speeds_ = 0;
};

}  // namespace weft
