#pragma once

#include <vector>

#include <weft/fabric/switch_graph.hpp>

namespace weft {

/// One failure that a scenario injects, at one place and for one interval.
struct Fault {
  enum class Kind : std::uint8_t { kLinkDown, kLinkDegrade, kPauseStorm, kSlowHost, kLinkErrors };

  Kind kind;
  PortRef place;  ///< one end of the link; for a host's fault, the host's own port
  Picoseconds start_ps;
  Picoseconds end_ps;
  std::optional<BitsPerSecond> rate{};
  Picoseconds reroute_ps = 0;
  ErrorRate errors{};

  bool is_of_link() const { return kind != Kind::kPauseStorm && kind != Kind::kSlowHost; }
};

/// Returns the links that are down at a time. With `as_routed`, returns the links that the routes
/// then avoid, which lag by each fault's reroute delay.
DownLinks links_down(const std::vector<Fault>& faults, const Topology& topology, Picoseconds time,
                     bool as_routed);

/// Returns the scenario's faults in order of start. A fault that flaps has one entry for each
/// repetition. Throws InputError.
std::vector<Fault> read_faults(const Settings& settings, const Topology& topology,
                               const LinkConfig& link);

}  // namespace weft
