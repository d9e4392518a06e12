#pragma once

#include <algorithm>
#include <optional>

#include <weft/base/units.hpp>

namespace weft {

class Settings;

/// A switch's reduction engine. An unset limit is none.
struct ReductionConfig {
  Hertz clock = 1'000'000'000;
  std::optional<Bytes> width_bytes{};  ///< of result, a cycle
  Cycles depth_cycles = 0;
  std::int64_t alus = 1;
  std::optional<Bytes> memory_bytes{};  ///< for each tree
  std::optional<std::int64_t> trees{};
  std::int64_t operations = 1;
  Bytes low_latency_bytes = 256;
  bool streams = true;
  std::int64_t ack_every = 1;
  std::optional<std::int64_t> stuck_bit{};
  std::int64_t interval_cycles = 1;  ///< from one beat of `width_bytes` to the next
  Cycles loop_cycles = 0;            ///< the least from one pass over a packet to the next

  static ReductionConfig from(const Settings& settings, Hertz clock);

  Cycles beats_in(Bytes result_bytes) const {
    return width_bytes ? divide_up(result_bytes, *width_bytes) : 0;
  }
  /// For which a packet keeps an ALU busy.
  Cycles cycles_for(Bytes result_bytes) const {
    const Cycles beats = beats_in(result_bytes);
    return beats + std::max(beats, loop_cycles) * (interval_cycles - 1);
  }
};

}  // namespace weft
