#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frame_design.hpp"
#include "vectors/vector_log.hpp"

namespace weft {

/// Counts and observations of the frames that have crossed a design's pins.
struct FrameTotals {
  std::int64_t frames_in = 0;
  std::int64_t frames_out = 0;
  bool was_offered_any = false;
  /// For how long the design has held frames and made no progress, although its links were free.
  std::int64_t silent_cycles = 0;
  std::int64_t last_held_up_cycle = 0;  ///< when a link's flow control last held a port
  bool leaves_gaps = false;
  Bytes peak_queue_bytes = 0;
  /// The longest that a priority had been paused when the design started a frame of it.
  std::optional<Picoseconds> pause_response_ps{};
  std::vector<std::string> warnings{};
  std::vector<std::optional<std::uint64_t>> counters{};  ///< in the order of FrameUnit::counters
};

/// One instance of a design that takes whole frames, with its options, its place in the fabric and
/// its totals. It outlives the FrameDevice that uses it.
struct FrameUnit {
  FrameUnit(const RtlTable& its_table, BitsPerSecond rate, Hertz clock)
      : table(its_table),
        usual_clock(clock),
        options(FrameOptions::from(table)),
        design(table, options, rate, clock, table.window_cycles()) {}

  /// Makes the switch driver that the options name, if they name one. Throws ValueError.
  void make_driver(const FabricPlan& plan, NodeId node);
  /// Lists the registers to write and the counters to read. Call it once the plan is complete.
  /// `routes` is null unless the design is a switch. Throws ValueError or InputError.
  void plan_registers(const RouteTable* routes);
  /// How long after a pause the design may still start a frame, if it does PFC itself.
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
  std::vector<RegisterWrite> setup_writes{};  ///< the writes that follow the reset
  std::vector<CounterRegister> counters{};
  /// Set by the device. It returns the values of the counters that could be read, and stops the
  /// clock.
  std::function<std::vector<std::optional<std::uint64_t>>()> read_counters{};
  TransportWire wire{};  ///< set if the transport's headers are not RDMA's
  FrameTotals totals{};
  std::optional<VectorLog> vectors{};  ///< set after the reset, if the table has `vectors = true`
};

}  // namespace weft
