#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <weft/pins/design.hpp>

namespace weft {

/// Can show the last cycles of a running design, with all of its inner signals, though nothing is
/// traced while all is well. It keeps those cycles' inputs, and a second instance that is that many
/// cycles behind.
class Recorder {
 public:
  /// The instance must outlive the recorder. `clock` is the design's own name for it.
  Recorder(const Design& design, Instance& live, const std::string& clock,
           std::int64_t window_cycles);

  /// Call it before each rising edge.
  void note_cycle();

  /// Writes an FST file that ends with the inputs as they are now, and has edge N at N ns. The
  /// recorder is then used up.
  void write_waveform(const std::string& path);

 private:
  std::uint8_t* inputs_of(std::int64_t cycle);
  void replay(std::int64_t cycle);

  std::unique_ptr<Instance> echo_;
  std::vector<Pin> live_inputs_;
  std::vector<Pin> echo_inputs_;
  Pin echo_clock_;
  std::size_t input_bytes_ = 0;
  std::int64_t window_cycles_;
  std::int64_t cycles_ = 0;
  std::vector<std::uint8_t> ring_;
};

}  // namespace weft
