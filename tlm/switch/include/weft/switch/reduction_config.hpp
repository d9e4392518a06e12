#pragma once

#include <algorithm>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// The settings of a switch's reduction engine. A limit that is unset means unlimited.
struct ReductionConfig {
  Hertz clock = 1'000'000'000;
  std::optional<Bytes> width_bytes{};  ///< result bytes per cycle
  Cycles depth_cycles = 0;
  std::int64_t alus = 1;
  std::optional<Bytes> memory_bytes{};  ///< per tree
  std::optional<std::int64_t> trees{};
  std::int64_t operations = 1;
  Bytes low_latency_bytes = 256;
  bool streams = true;
  std::int64_t ack_every = 1;
  std::optional<std::int64_t> stuck_bit{};
  std::int64_t interval_cycles = 1;  ///< from one beat of `width_bytes` to the next
  /// The minimum number of cycles from one pass over a packet to the next pass.
  Cycles loop_cycles = 0;

  static ReductionConfig from(const Settings& settings, Hertz clock);

  Cycles beats_in(Bytes result_bytes) const {
    return width_bytes ? divide_up(result_bytes, *width_bytes) : 0;
  }
  /// Returns the cycles for which a packet keeps an ALU busy.
  Cycles cycles_for(Bytes result_bytes) const {
    const Cycles beats = beats_in(result_bytes);
    return beats + std::max(beats, loop_cycles) * (interval_cycles - 1);
  }
};

}  // namespace weft
