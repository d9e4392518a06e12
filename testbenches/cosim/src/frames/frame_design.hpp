#pragma once

#include <optional>
#include <vector>

#include "frame_options.hpp"
#include "register_bus.hpp"
#include "stream_pins.hpp"

namespace weft {

/// The streams of a design that face one link.
struct DesignPort {
  std::optional<StreamPins> input{};
  std::optional<StreamPins> output{};
  std::optional<VerdictPins> verdict{};  ///< reports on the frames of `input`
  bool does_pfc = false;  ///< PFC frames cross these streams, and the transactor ignores them
};

/// An instance of a design that takes whole frames, with its pins bound.
class FrameDesign {
 public:
  static constexpr Cycles kResetCycles = 16;

  /// Finds the streams that the design's block needs. `rate` is the rate of its first link. Throws
  /// ValueError or InputError.
  FrameDesign(const RtlTable& table, const FrameOptions& options, BitsPerSecond rate,
              Hertz usual_clock, std::int64_t window_cycles);

  /// Throws ValueError unless a port's streams can serve a link with this framing and rate.
  void check_fit(PortId port, const Framing& framing, BitsPerSecond rate) const;

  /// Runs edges until all the registers are written. `before_edge` is called before each edge, once
  /// the inputs have settled.
  void write_registers(const std::vector<RegisterWrite>& writes,
                       const std::function<void()>& before_edge = {});

  RtlInstance rtl;
  /// In a link, port 0 faces the first device. A design that carries one direction has its input at
  /// port 0 and its output at port 1.
  std::vector<DesignPort> ports;
  PausePins pause_pins;
  std::optional<RegisterBus> registers;  ///< unset if no register is written or read
};

}  // namespace weft
