#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <weft/base/units.hpp>
#include <weft/pins/design.hpp>

namespace weft {

/// A set of a design's clocks, with one bit per clock.
using ClockMask = std::uint64_t;

/// Hides all that RTL prints, while this object exists. A spare instance would otherwise repeat the
/// messages of the live instance.
struct Muted {
  Muted() { Instance::is_muted() = true; }
  Muted(const Muted&) = delete;
  Muted& operator=(const Muted&) = delete;
  ~Muted() { Instance::is_muted() = false; }
};

/// Writes a waveform of the last cycles before a failure, with all of the design's inner signals.
///
/// Nothing is traced until then. The recorder keeps the inputs of the last cycles, and runs a
/// second instance (the echo) that many cycles behind the live one. On a failure, the echo replays
/// those inputs with tracing on.
class Recorder {
 public:
  /// The instance must outlive the recorder.
  Recorder(const Design& design, Instance& live, const std::vector<Pin>& clocks,
           std::int64_t window_edges);

  /// Records the inputs. Call it before each rising edge.
  void note_edge(Picoseconds time, ClockMask rising);

  /// Writes an FST file that ends with the present inputs, before the next edge. The recorder
  /// cannot be used afterwards.
  void write_waveform(const std::string& path, Picoseconds next_edge_ps);

 private:
  struct Edge {
    Picoseconds time_ps;
    ClockMask rising;
  };

  std::size_t place_of(std::int64_t edge) const {
    return static_cast<std::size_t>(edge % window_edges_);
  }
  void replay(std::int64_t number);
  void dump(Picoseconds time);

  std::unique_ptr<Instance> echo_;
  std::vector<Pin> live_inputs_;
  std::vector<Pin> echo_inputs_;
  std::vector<Pin> echo_clocks_;
  std::size_t input_bytes_ = 0;
  std::int64_t window_edges_;
  std::int64_t edges_noted_ = 0;
  Picoseconds dumped_ps_ = -1;
  Picoseconds echo_ps_ = 0;  ///< the time of the last edge that the echo has run
  std::vector<Edge> edges_;
  std::vector<std::uint8_t> inputs_;  ///< the input bytes before each edge in `edges_`
};

}  // namespace weft
