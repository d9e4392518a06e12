#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frame_design.hpp"
#include "vectors/vector_log.hpp"

namespace weft {

/// What has crossed a design's pins.
struct FrameTotals {
  std::int64_t frames_in = 0;
  std::int64_t frames_out = 0;
  bool was_offered_any = false;
  /// For which it has had frames and made no progress, though its links were free.
  std::int64_t silent_cycles = 0;
  std::int64_t last_held_up_cycle = 0;  ///< by a link's flow control
  bool leaves_gaps = false;
  Bytes peak_queue_bytes = 0;
  /// The longest that a priority had been paused when the design started a frame of it.
  std::optional<Picoseconds> pause_response_ps{};
  std::vector<std::string> warnings{};
  std::vector<std::optional<std::uint64_t>> counters{};  ///< as the unit lists them
};

/// One instance of a design in its place, and all that its device works with. It outlives the
/// device.
struct FrameUnit {
  FrameUnit(const RtlTable& its_table, BitsPerSecond rate, Hertz clock)
      : table(its_table),
        usual_clock(clock),
        options(FrameOptions::from(table)),
        design(table, options, rate, clock, table.window_cycles()) {}

  /// Gives a switch the driver that its options name. Throws ValueError.
  void make_driver(const FabricPlan& plan, NodeId node);
  /// Lists its writes and counters, once the plan is complete. `routes` is null for all but a
  /// switch. Throws ValueError or InputError.
  void plan_registers(const RouteTable* routes);
  /// That the design is allowed, where it does PFC itself.
  Picoseconds pause_response_ps(BitsPerSecond rate) const;

  const RtlTable& table;
  Hertz usual_clock;
  FrameOptions options;
  FrameDesign design;
  std::string place;
  std::string device;
  HostId hosts = 0;
  std::vector<NodeId> neighbours{};  ///< by port
  std::function<bool()> is_traffic_done = [] { return false; };
  std::unique_ptr<SwitchDriver> driver{};
  std::vector<RegisterWrite> setup_writes{};  ///< all that follow the reset
  std::vector<CounterRegister> counters{};
  /// The device's. It gives the counters' values, as far as it could read them, and ends its clock.
  std::function<std::vector<std::optional<std::uint64_t>>()> read_counters{};
  TransportWire wire{};  ///< of a transport that has other headers than RDMA's
  FrameTotals totals{};
  std::optional<VectorLog> vectors{};  ///< from the end of the reset, if the table asks for them
};

}  // namespace weft
