#pragma once

#include <string>
#include <vector>

#include <weft/runners/trial.hpp>
#include <weft/switch/switch_config.hpp>

namespace weft {

/// What a bench sizes.
enum class SizedBuffer : std::uint8_t { kHeadroom, kLane, kReplay };

/// One cable into one of a scenario's switches, with all else left out. Host 1 sends to host 0 over
/// that cable, at line rate and with the timing of the peer; host 2 can send the other way.
///
/// The hosts always send RDMA's unreliable packets, which draw no answer and wait for no window. If
/// the scenario's transport has longer headers, they pad their payloads to frames of its size.
struct LinkBench {
  /// Throws InputError.
  LinkBench(const Settings& settings, SizedBuffer sized, BitsPerSecond rate, double metres,
            const LinkEnd& peer);

  /// What a time comes to on the wire.
  Bytes bytes_in(Picoseconds time) const { return scale(time, port.cable.rate, 8 * kSecond); }
  Picoseconds wire_ps(Bytes frame_bytes) const {
    return time_to_send(frame_bytes + link.framing.gap_bytes(), port.cable.rate);
  }

  /// One that is not a message's first.
  Bytes full_frame_bytes() const {
    return link.framing.frame_bytes(Opcode::kWrite, link.framing.mtu_bytes);
  }
  const std::optional<ReplayConfig>& replay() const { return link.layers.front().replay; }

  /// What a host sends to make the frame that the scenario makes of this payload.
  Bytes padded(Bytes payload_bytes) const { return payload_bytes + padding_bytes; }
  /// "traffic.NAME={...}": one message of full packets.
  std::string full_packets(const std::string& name, HostId source, HostId destination,
                           std::int64_t packets, Picoseconds start_ps, int priority) const;

  /// A run of the bench with traffic and buffers added.
  Arguments arguments(const Assignments& more, const std::string& out_folder = "") const {
    return run_arguments(Scenario::kNoFile, assignments + more, out_folder);
  }

  SizedBuffer buffer;
  double metres;
  Assignments assignments;
  LinkConfig link;      ///< the scenario's, with one size of header
  Framing own_framing;  ///< the scenario's
  Framing run_framing;  ///< the runs' own
  Bytes padding_bytes = 0;
  SwitchConfig config;
  PortConfig port;  ///< the switch's, on the cable
};

/// The lossless priority of a bench on Ethernet.
constexpr int kBenchPriority = 3;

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
  Bytes unit_bytes = 0;  ///< a cell, a credit block, or for replay a full frame
  int lanes = 1;         ///< that each need `min_bytes`
  Bytes min_bytes = 0;
  Bytes formula_bytes = 0;
  /// Of the formula: for the queue before the lookup, which only other ports can fill.
  Bytes lookup_queue_bytes = 0;
  /// Of a replay buffer: the packets that it must hold if they are of the smallest size.
  std::int64_t frames = 0;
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

/// The terms for the cable and the PHYs, which all the buffers share.
std::vector<LinkSizing::Term> latency_terms(const LinkBench& bench);

/// For a run that had ample buffer. Throws InputError unless it passed.
void require_pass(const Trial& ample);

/// Runs `sizing.passing` and `sizing.failing`. Throws InputError unless they do as they say.
void confirm(const LinkBench& bench, const LinkSizing& sizing, Runner& runner);

/// The least PFC headroom that loses nothing, over frame sizes and the timing of the pause.
LinkSizing size_headroom(const LinkBench& bench, Runner& runner);

/// The least lane buffer that keeps full packets at line rate, both ways at once.
LinkSizing size_lane_buffer(const LinkBench& bench, Runner& runner);

/// The least replay buffer that does so.
LinkSizing size_replay_buffer(const LinkBench& bench, Runner& runner);

}  // namespace weft
