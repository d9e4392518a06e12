#pragma once

#include <vector>

#include <weft/fabric/switch_graph.hpp>

namespace weft {

struct Fault {
  enum class Kind : std::uint8_t { kLinkDown, kLinkDegrade, kPauseStorm, kSlowHost, kLinkErrors };

  Kind kind;
  PortRef place;  ///< an end of the link; for a fault of a host, its own port
  Picoseconds start_ps;
  Picoseconds end_ps;
  std::optional<BitsPerSecond> rate{};
  Picoseconds reroute_ps = 0;
  ErrorRate errors{};

  bool is_of_link() const { return kind != Kind::kPauseStorm && kind != Kind::kSlowHost; }
};

/// The links that are down at a time; or, `as_routed`, that the routes then take to be.
DownLinks links_down(const std::vector<Fault>& faults, const Topology& topology, Picoseconds time,
                     bool as_routed);

/// The scenario's faults, in order of start, with one for each time that a fault flaps. Throws
/// InputError.
std::vector<Fault> read_faults(const Settings& settings, const Topology& topology,
                               const LinkConfig& link);

}  // namespace weft
