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
  std::optional<VerdictPins> verdict{};  ///< of its input
  bool does_pfc = false;  ///< PFC frames cross these streams, and the transactor ignores them
};

/// An instance of a design that takes whole frames, with its pins bound.
class FrameDesign {
 public:
  static constexpr Cycles kResetCycles = 16;

  /// Finds its streams, as its block has them. `rate` is that of its first link. Throws ValueError
  /// or InputError.
  FrameDesign(const RtlTable& table, const FrameOptions& options, BitsPerSecond rate,
              Hertz usual_clock, std::int64_t window_cycles);

  /// Throws ValueError unless a port's streams can serve that link.
  void check_fit(PortId port, const Framing& framing, BitsPerSecond rate) const;

  /// Runs edges until they are written, and calls `before_edge` once the inputs of each have
  /// settled.
  void write_registers(const std::vector<RegisterWrite>& writes,
                       const std::function<void()>& before_edge = {});

  RtlInstance rtl;
  /// On a link, port 0 faces the first device. A design for one direction has its input there, and
  /// its output at port 1.
  std::vector<DesignPort> ports;
  PausePins pause_pins;
  std::optional<RegisterBus> registers;  ///< unset if nothing uses them
};

}  // namespace weft
