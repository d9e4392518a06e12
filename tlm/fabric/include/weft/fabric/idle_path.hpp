#pragma once

#include <vector>

#include <weft/switch/pipeline.hpp>
#include <weft/wire/framing.hpp>

namespace weft {

/// A route through an otherwise empty fabric, from which a flow's best time is computed.
///
/// It counts serialization, link latencies and the switches' stage latencies. All are rounded down,
/// so no flow can be faster. It leaves out waits for credits, datapaths and clock edges, so those
/// appear as slowdown.
class IdlePath {
 public:
  /// One link, and the switch that sends on it. The first hop has no switch.
  struct Hop {
    BitsPerSecond rate = 0;
    Picoseconds latency_ps = 0;
    /// The switch's pipeline, which says whether it cuts through. Null if the switch is not known.
    const PipelineConfig* pipeline = nullptr;
    BitsPerSecond ingress_rate = 0;
    /// The switch's latency. If the switch is not known, it is the minimum over all switches.
    Picoseconds min_latency_ps = 0;
    /// True if packets may take parallel paths here. The hop then adds latency, but does not limit
    /// the rate.
    bool has_alternatives = false;
  };

  explicit IdlePath(const Framing& framing) : framing_(framing) {}

  void add(const Hop& hop) { hops_.push_back({hop, 0, 0, 0}); }

  /// Sends `count` frames of one size behind any earlier frames. Returns when the last has arrived.
  Picoseconds send(Bytes frame_bytes, std::int64_t count);

  /// Sends all the packets of a message, and returns when the last has arrived.
  Picoseconds send(const Message& message);

 private:
  struct Stage {
    Hop hop;
    Picoseconds free_ps;
    Picoseconds wire_ps;
    Picoseconds reach_ps;  ///< from a frame's start on the first link to its start on this one
  };

  const Framing& framing_;
  std::vector<Stage> hops_;
};

}  // namespace weft
