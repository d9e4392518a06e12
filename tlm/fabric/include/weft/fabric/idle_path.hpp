#pragma once

#include <vector>

#include <weft/switch/pipeline.hpp>
#include <weft/wire/framing.hpp>

namespace weft {

/// A route through an otherwise empty fabric, with which a flow's best time is computed. It counts
/// serialization, flight and the switches' stage latencies, all rounded down, so no flow can beat
/// it. It leaves out waits for credits, datapaths and clock edges, which thus show as slowdown.
class IdlePath {
 public:
  /// One link, and the switch that sends on it; the first link has none.
  struct Hop {
    BitsPerSecond rate = 0;
    Picoseconds latency_ps = 0;
    /// Set if the switch is known, and so whether it cuts through.
    const PipelineConfig* pipeline = nullptr;
    BitsPerSecond ingress_rate = 0;
    /// Of the switch; or, where that is not known, the least of any.
    Picoseconds min_latency_ps = 0;
    /// Packets may take other links beside it, so it adds latency and sets no pace.
    bool has_alternatives = false;
  };

  explicit IdlePath(const Framing& framing) : framing_(framing) {}

  void add(const Hop& hop) { hops_.push_back({hop, 0, 0, 0}); }

  /// Sends frames of one size behind those sent before, and returns when the last has arrived.
  Picoseconds send(Bytes frame_bytes, std::int64_t count);

  /// The same for all of a message's packets.
  Picoseconds send(const Message& message);

 private:
  struct Stage {
    Hop hop;
    Picoseconds free_ps;
    Picoseconds wire_ps;
    Picoseconds reach_ps;  ///< from starting on the first link to starting on this one
  };

  const Framing& framing_;
  std::vector<Stage> hops_;
};

}  // namespace weft
