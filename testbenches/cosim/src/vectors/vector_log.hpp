#pragma once

#include <map>
#include <string>
#include <vector>

#include "frames/frame_design.hpp"
#include "frames/streams.hpp"

namespace weft {

/// Records a design's inputs and the frames that it sent, as the text of the files that a replay
/// bench reads.
class VectorLog {
 public:
  /// The log stops when its text has reached this size.
  static constexpr Bytes kMaxBytes = Bytes{256} << 20;

  /// A group of inputs that change together. Each line of `text` has the number of an edge of their
  /// clock, and their values.
  struct Stimulus {
    std::string name;  ///< "in0"
    std::size_t clock;
    std::vector<PinField> fields;
    /// If set, each line is a beat, which is offered from its edge until it is taken.
    const AxisPins* handshake = nullptr;
    std::string text{};
    std::string last_values{};
    bool is_waiting = false;
  };

  /// The frames of one output. Each line of `text` has a group number, 1 if the frame is bad or
  /// else 0, the frame's length, and its bytes. Frames must keep their order within a group.
  struct Expected {
    std::string name;
    const StreamPins* pins;
    std::string text{};
    std::int64_t frames = 0;
    Bytes bytes = 0;
  };

  /// The design must have just been reset, and must outlive the log.
  explicit VectorLog(const FrameDesign& design);

  /// Records the inputs. Call it when they have settled for the next edge.
  void note_edge();
  void note_frame(PortId port, const OutboundBytes& frame);
  /// Ends the log at a failure, and adds the frames that the design still held to the expected
  /// frames.
  void note_failure(const std::vector<FramePtr>& owed);

  const RtlInstance& rtl() const { return rtl_; }
  const std::vector<Stimulus>& stimuli() const { return stimuli_; }
  const std::map<PortId, Expected>& expected() const { return expected_; }
  /// These two are in the RTL's own time.
  Picoseconds reset_end_ps() const { return reset_end_ps_; }
  Picoseconds end_ps() const { return end_ps_; }
  std::int64_t last_cycle() const { return last_cycle_; }
  bool is_full() const { return is_full_; }

 private:
  void expect(PortId port, int group, bool is_bad, const Octets& octets);

  const RtlInstance& rtl_;
  std::vector<Stimulus> stimuli_;
  std::map<PortId, Expected> expected_;
  Picoseconds reset_end_ps_;
  Picoseconds end_ps_;
  std::int64_t last_cycle_ = 0;
  Bytes text_bytes_ = 0;
  bool is_full_ = false;
  bool has_noted_failure_ = false;
};

}  // namespace weft
