#pragma once

#include <string>
#include <vector>

#include <weft/runners/trial.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// What a bench sizes.
enum class SizedBuffer : std::uint8_t { kHeadroom, kLane, kReplay };

/// A test bench of one cable into one of a scenario's switches, with everything else left out. Host
/// 1 sends to host 0 over that cable, at line rate and with the timing of the peer. Host 2 can send
/// the other way.
///
/// The hosts always send unreliable RDMA packets, which cause no acknowledgement and wait for no
/// window. If the scenario's transport has longer headers, the hosts pad their payloads to make
/// frames of the same size.
struct LinkBench {
  /// Throws InputError.
  LinkBench(const Settings& settings, SizedBuffer sized, BitsPerSecond rate, double metres,
            const LinkEnd& peer);

  /// The bytes that the cable carries in this time.
  Bytes bytes_in(Picoseconds time) const { return scale(time, port.cable.rate, 8 * kSecond); }
  Picoseconds wire_ps(Bytes frame_bytes) const {
    return time_to_send(frame_bytes + link.framing.gap_bytes(), port.cable.rate);
  }

  /// The size of a full frame that is not the first of its message.
  Bytes full_frame_bytes() const {
    return link.framing.frame_bytes(Opcode::kWrite, link.framing.mtu_bytes);
  }
  const std::optional<ReplayConfig>& replay() const { return link.layers.front().replay; }

  /// The payload that a bench's host must send to make a frame as large as the scenario's transport
  /// would.
  Bytes padded(Bytes payload_bytes) const { return payload_bytes + padding_bytes; }
  /// "traffic.NAME={...}": one message of full packets.
  std::string full_packets(const std::string& name, HostId source, HostId destination,
                           std::int64_t packets, Picoseconds start_ps, int priority) const;

  /// The arguments for a run of the bench. `more` adds the traffic and the buffer sizes.
  Arguments arguments(const Assignments& more, const std::string& out_folder = "") const {
    return run_arguments(Scenario::kNoFile, assignments + more, out_folder);
  }

  SizedBuffer buffer;
  double metres;
  Assignments assignments;
  LinkConfig link;      ///< the scenario's link, simplified to one size of header
  Framing own_framing;  ///< the framing of the scenario
  Framing run_framing;  ///< the framing of the bench's runs
  Bytes padding_bytes = 0;
  SwitchConfig config;
  PortConfig port;  ///< the switch's port on the cable
};

/// The lossless priority of a bench on Ethernet.
constexpr int kBenchPriority = 3;

/// How much buffer a LinkBench needs, and why.
struct LinkSizing {
  struct Term {
    std::string key;  ///< the term's name in JSON
    std::string name;
    Bytes bytes = 0;
    std::string basis{};
  };

  BitsPerSecond rate = 0;
  double metres = 0;
  Bytes unit_bytes = 0;  ///< a cell, a credit block, or for replay a full frame
  int lanes = 1;         ///< the number of lanes, each of which needs `min_bytes`
  Bytes min_bytes = 0;
  Bytes formula_bytes = 0;
  /// The part of the formula for the queue before the lookup, which only other ports can fill.
  Bytes lookup_queue_bytes = 0;
  /// For a replay buffer, the number of packets that it must hold if all are of the smallest size.
  std::int64_t frames = 0;
  /// Memory for each byte on the wire, at the worst frame size.
  double waste = 1;
  Bytes worst_frame_bytes = 0;

  /// The terms that add up to the formula, over all lanes.
  std::vector<Term> terms{};
  /// The buffer that the simulations needed, under increasingly bad traffic.
  std::vector<Term> measured{};
  /// Pairs of a frame size and the peak headroom use under a steady stream of such frames.
  std::vector<std::pair<Bytes, Bytes>> by_frame_size{};

  /// The evidence: a run at `min_bytes`, and one with a unit less.
  Assignments passing{};
  Assignments failing{};
};

/// The terms for the cable and the PHYs, which all the buffers share.
std::vector<LinkSizing::Term> latency_terms(const LinkBench& bench);

/// For a run that had ample buffer. Throws InputError unless it passed.
void require_pass(const Trial& ample);

/// Runs `sizing.passing` and `sizing.failing`. Throws InputError unless the first passes and the
/// second fails.
void confirm(const LinkBench& bench, const LinkSizing& sizing, Runner& runner);

/// The minimum PFC headroom that drops nothing, for the worst frame size and the worst timing of
/// the pause.
LinkSizing size_headroom(const LinkBench& bench, Runner& runner);

/// The minimum lane buffer that keeps full packets at line rate in both directions at once.
LinkSizing size_lane_buffer(const LinkBench& bench, Runner& runner);

/// The minimum replay buffer that keeps full packets at line rate in both directions at once.
LinkSizing size_replay_buffer(const LinkBench& bench, Runner& runner);

}  // namespace weft
