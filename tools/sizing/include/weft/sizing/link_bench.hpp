#pragma once

#include <string>
#include <vector>

#include <weft/runners/trial.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// One cable into one of a scenario's switches, with all else left out. Host 1 sends to host 0 over
/// that cable, at line rate and with the timing of the peer; host 2 can send the other way.
struct LinkBench {
  /// Throws InputError.
  LinkBench(const Settings& settings, BitsPerSecond rate, double metres, const LinkEnd& peer);

  /// What a time comes to on the wire.
  Bytes bytes_in(Picoseconds time) const { return scale(time, port.cable.rate, 8 * kSecond); }
  Picoseconds wire_ps(Bytes frame_bytes) const {
    return time_to_send(frame_bytes + link.framing.gap_bytes(), port.cable.rate);
  }

  /// A run of the bench with traffic and buffers added.
  Arguments arguments(const Assignments& more, const std::string& out_folder = "") const {
    return run_arguments(Scenario::kNoFile, assignments + more, out_folder);
  }

  double metres;
  Assignments assignments;
  LinkConfig link;
  SwitchConfig config;
  PortConfig port;  ///< the switch's, on the cable
};

/// How much buffer a LinkBench needs, and why.
struct LinkSizing {
  struct Term {
    std::string key;  ///< in JSON
    std::string name;
    Bytes bytes = 0;
    std::string basis{};
  };

  BitsPerSecond rate = 0;
  double metres = 0;
  Bytes unit_bytes = 0;  ///< a cell, or a credit block
  int lanes = 1;         ///< that each need `min_bytes`
  Bytes min_bytes = 0;
  Bytes formula_bytes = 0;
  /// Of the formula: for the queue before the lookup, which only other ports can fill.
  Bytes lookup_queue_bytes = 0;
  /// Memory for each byte on the wire, at the worst frame size.
  double waste = 1;
  Bytes worst_frame_bytes = 0;

  /// They add up to the formula, over all lanes.
  std::vector<Term> terms{};
  /// What simulation needs, as the traffic gets worse.
  std::vector<Term> measured{};
  /// Frame size and watermark, of a steady stream.
  std::vector<std::pair<Bytes, Bytes>> by_frame_size{};

  /// The evidence: a run at `min_bytes`, and one with a unit less.
  Assignments passing{};
  Assignments failing{};
};

/// The terms for the cable and the PHYs, which PFC and credits share.
std::vector<LinkSizing::Term> latency_terms(const LinkBench& bench);

/// "traffic.NAME={...}": one unreliable write, which draws no acknowledgement.
std::string lone_write(const std::string& name, HostId source, HostId destination, Bytes bytes,
                       Picoseconds start_ps, int priority);

/// For a run that had ample buffer. Throws InputError unless it passed.
void require_pass(const Trial& ample);

/// Runs `sizing.passing` and `sizing.failing`. Throws InputError unless they do as they say.
void confirm(const LinkBench& bench, const LinkSizing& sizing, Runner& runner);

/// The least PFC headroom that loses nothing, over frame sizes and the timing of the pause.
LinkSizing size_headroom(const LinkBench& bench, Runner& runner);

/// The least InfiniBand lane buffer that keeps full packets at line rate, both ways at once.
LinkSizing size_lane_buffer(const LinkBench& bench, Runner& runner);

}  // namespace weft
