#include "flit_tracker.hpp"

namespace weft {

void FlitTracker::on_send(PortTracker::Outlet outlet, const Occupant& occupant, Journey* journey,
                          Picoseconds now, Picoseconds tail_ps) {
  interrupt(outlet.port, occupant, now, tail_ps);
  last_sent_[outlet.port][outlet.lane] = {
      occupant, journey, journey != nullptr ? journey->steps.size() - 1 : 0, tail_ps};
}

void FlitTracker::on_gap(PortTracker::Outlet outlet, Picoseconds tail_ps) {
  Sent& sent = last_sent_[outlet.port][outlet.lane];
  if (tail_ps <= sent.tail_ps) return;
  ports_.prolong(outlet.port, {sent.tail_ps, tail_ps, sent.occupant});
  if (sent.journey != nullptr) {
    sent.journey->steps[sent.step].end_ps = tail_ps;
    sent.journey->steps[sent.step].held_ps += tail_ps - sent.tail_ps;
  }
  sent.tail_ps = tail_ps;
}

void FlitTracker::on_stall(PortRef port, Picoseconds now, Picoseconds end_ps) {
  ports_.note_busy(port, {Occupant::Kind::kReplay}, now, end_ps);
  interrupt(port, {Occupant::Kind::kReplay}, now, end_ps);
}

void FlitTracker::interrupt(PortRef port, const Occupant& occupant, Picoseconds now,
                            Picoseconds end_ps) {
  for (const auto& [lane, sent] : last_sent_[port]) {
    if (sent.journey != nullptr && now < sent.tail_ps)
      sent.journey->interruptions.push_back({port, occupant, end_ps - now});
  }
}

}  // namespace weft
