#include "interruptions.hpp"

#include <algorithm>

#include "reason_texts.hpp"

namespace weft {

Picoseconds blame_interruptions(const Journey& journey, const PacketStep& wire, Picoseconds max_ps,
                                Losses& losses) {
  max_ps = std::min(max_ps, wire.held_ps);
  Picoseconds blamed_ps = 0;
  for (auto step = journey.steps.rbegin(); step != journey.steps.rend(); ++step) {
    if (step->kind != PacketStep::Kind::kWire || step->begin_ps > wire.begin_ps) continue;
    for (const auto& [port, occupant, length_ps] : journey.interruptions) {
      if (!(port == step->port) || blamed_ps >= max_ps) continue;
      const Picoseconds time = std::min(length_ps, max_ps - blamed_ps);
      blamed_ps += time;
      if (occupant.kind == Occupant::Kind::kReplay) {
        losses.add({Cause::kRepeats, port, kReplayed}, time);
      } else {
        losses.add_behind({Cause::kQueueing, port, "other packets pre-empted it"}, occupant, time);
      }
    }
  }
  // In the remaining time, the packet waited for a pre-empting packet that was itself delayed.
  losses.add({Cause::kQueueing, wire.port, "other packets pre-empted it"}, max_ps - blamed_ps);
  return max_ps;
}

}  // namespace weft
