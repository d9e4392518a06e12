#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <weft/base/units.hpp>

namespace weft {

/// What an InfiniBand topology file says about the width and speed of one end of a link. A dump
/// names the width and speed at which the link runs. An ibsim file lists those that the port
/// allows.
///
/// The functions throw ValueError.
class PortSpeed {
 public:
  /// Reads a dump's "4xQDR" or "4x QDR".
  void read_name(std::string_view text);

  /// Reads the rest of a port's line, after the peer: ibsim's options, and a dump's comment.
  void read_port_line(std::string_view rest);

  /// Reads ibsim's `width=`, `speed=` or `extspeed=`. Any other name is ignored.
  void read_default(const std::string& name, std::string_view value);

  /// True if both ends name a rate, and the two differ.
  bool contradicts(const PortSpeed& far) const;

  /// True if the link's speed is named only as "???", or by a name that Weft does not know.
  bool is_unknown_with(const PortSpeed& far) const;

  /// Returns the link's rate, or nothing if neither end gives a width or a speed. If only a width
  /// is given, the speed of a lane comes from `four_lane_rate`. A link whose speed is unknown is
  /// refused.
  std::optional<BitsPerSecond> rate_with(const PortSpeed& far, BitsPerSecond four_lane_rate) const;

 private:
  bool find_name(std::string_view text);
  void read_option(char option, std::string_view value);
  unsigned speed_mask() const;

  std::optional<BitsPerSecond> named_rate_;
  std::string unknown_name_;
  // These masks have the bits of the PortInfo attribute. They are 0 if the file does not give them.
  unsigned widths_ = 0;
  unsigned speeds_ = 0;
  unsigned extended_speeds_ = 0;
};

}  // namespace weft
