#include "credit.hpp"

namespace weft::uet {

void CreditGranter::on_target(CreditClaim& claim, const CreditTarget& target, std::uint16_t entropy,
                              Picoseconds now) {
  claim.entropy = entropy;
  claim.target_units = std::max(claim.target_units, unwrap(target.units, claim.target_units));
  if (claim.target_units <= claim.granted_units || claim.line == CreditClaim::Line::kWanting)
    return;
  move(claim, CreditClaim::Line::kWanting);
  grant(now);
}

void CreditGranter::repeat_grant(const CreditClaim& claim) const {
  Packet packet = control_packet(shared_, claim.owner.connection(), Opcode::kCnp);
  packet.transport_bits = static_cast<std::uint8_t>(Control::kCredit);
  packet.transport_word = wrap(claim.granted_units);
  packet.entropy = claim.entropy;
  claim.owner.send_control(std::move(packet));
}

void CreditGranter::on_timer(Picoseconds now) {
  timer_.ring(now);
  grant(now);
}

void CreditGranter::move(CreditClaim& claim, CreditClaim::Line line) {
  const auto line_of = [&](CreditClaim::Line which) -> WaitingLine<CreditClaim>& {
    return which == CreditClaim::Line::kWanting ? wanting_ : satisfied_;
  };
  if (claim.line != CreditClaim::Line::kNone) line_of(claim.line).remove(claim);
  if ((claim.line = line) != CreditClaim::Line::kNone) line_of(line).push(claim);
}

void CreditGranter::grant(Picoseconds now) {
  CreditClaim* claim = wanting_.empty() ? satisfied_.front() : wanting_.front();
  if (claim == nullptr) return;
  const TransportContext& context = shared_.context;
  if (now >= next_turn_ps_) {
    const std::int64_t max_units = claim->target_units + claim->spare_units;
    const std::int64_t units =
        std::min(divide_up(shared_.config->grant_bytes, kByteUnit),
                 (wanting_.empty() ? max_units : claim->target_units) - claim->granted_units);
    claim->granted_units += units;
    repeat_grant(*claim);
    move(*claim, claim->granted_units < claim->target_units ? CreditClaim::Line::kWanting
                 : claim->granted_units < max_units         ? CreditClaim::Line::kSatisfied
                                                            : CreditClaim::Line::kNone);
    const Bytes wire_bytes =
        scale(units * kByteUnit, context.framing.largest_wire_bytes(), shared_.packet_bytes);
    const BitsPerSecond rate = context.adapter.working_rate();
    next_turn_ps_ = now + time_to_send(wire_bytes, rate > 0 ? rate : context.line_rate);
  }
  if (timer_.arm(next_turn_ps_)) context.adapter.wake_transport(next_turn_ps_);
}

}  // namespace weft::uet
