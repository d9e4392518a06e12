#include <algorithm>
#include <cmath>

#include <weft/switch/reduction_alu.hpp>

namespace weft {

ReductionAlu::ReductionAlu(const ReductionConfig& config)
    : config_(config), clock_(config.clock), units_(static_cast<std::size_t>(config.alus)) {}

std::size_t ReductionAlu::take_unit() {
  const auto unit = std::min_element(
      units_.begin(), units_.end(), [](const Unit& a, const Unit& b) { return a.trees < b.trees; });
  ++unit->trees;
  return static_cast<std::size_t>(unit - units_.begin());
}

Picoseconds ReductionAlu::book(std::size_t unit, Bytes result_bytes, Picoseconds now) {
  if (timing_) return schedule_substitute(units_[unit], result_bytes, now);
  return occupy(units_[unit], config_.cycles_for(result_bytes), config_.depth_cycles, now);
}

Picoseconds ReductionAlu::schedule_substitute(Unit& unit, Bytes result_bytes, Picoseconds now) {
  const Cycles beats = config_.beats_in(result_bytes);
  const Pace pace = timing_(beats);
  const Cycles cycles = std::llround(static_cast<double>(beats) * pace.cycles_per_beat);
  return occupy(unit, std::max(cycles, config_.cycles_for(result_bytes)),
                std::max(config_.depth_cycles, clock_.edge_at_or_after(pace.latency_ps)), now);
}

Picoseconds ReductionAlu::occupy(Unit& unit, Cycles cycles, Cycles depth_cycles,
                                 Picoseconds now) const {
  unit.free = std::max(unit.free, clock_.edge_at_or_after(now)) + cycles;
  unit.busy += cycles;
  return clock_.time_of(unit.free + depth_cycles);
}

void ReductionAlu::fold(const Reduction& reduction, std::vector<std::uint8_t>& accumulator,
                        const std::vector<std::uint8_t>& operand) const {
  fold_(reduction, accumulator.data(), operand.data(), static_cast<Bytes>(accumulator.size()));
  if (!config_.stuck_bit) return;
  for (auto at = static_cast<std::size_t>(*config_.stuck_bit / 8); at < accumulator.size(); at += 8)
    accumulator[at] |= static_cast<std::uint8_t>(1U << (*config_.stuck_bit % 8));
}

Picoseconds ReductionAlu::busy_ps() const {
  Cycles max_cycles = 0;
  for (const Unit& unit : units_) max_cycles = std::max(max_cycles, unit.busy);
  return clock_.min_duration(max_cycles);
}

}  // namespace weft
