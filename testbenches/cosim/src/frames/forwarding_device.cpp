#include "forwarding_device.hpp"

#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

constexpr unsigned kForwardedVerdict = 0;
constexpr unsigned kTrimmedVerdict = 5;
/// The drop cause for each verdict code. The entries for the two codes above are not used.
constexpr std::array<DropCause, 1 << VerdictPins::kBits> kVerdictCauses{
    DropCause::kRtl,      DropCause::kIngressThreshold, DropCause::kEgressThreshold,
    DropCause::kPoolFull, DropCause::kHeadroomFull,     DropCause::kRtl,
    DropCause::kNoRoute,  DropCause::kMalformed};

}  // namespace

ForwardingDevice::ForwardingDevice(const sc_core::sc_module_name& name,
                                   const DeviceContext& context,
                                   const std::vector<PortConfig>& ports, FrameUnit& unit)
    : FrameDevice(name, context, ports, unit),
      scoreboard_(unit, context.link, context.payloads,
                  [this](const InboundFrame& frame, DropCause cause) {
                    const bool is_at_exit =
                        cause == DropCause::kEgressThreshold && frame.exits.size() == 1;
                    drop(is_at_exit ? frame.exits.front() : frame.ingress, frame.packet, cause);
                  }),
      awaiting_verdict_(unit.design.ports.size()) {}

bool ForwardingDevice::begin_input(const FramePtr& frame, Picoseconds now) {
  steer(*frame, now);
  if (frame->exits.empty()) {
    drop(frame->ingress, frame->packet, DropCause::kNoRoute);
    return false;
  }
  scoreboard_.enter(frame);
  if (unit_.design.ports[frame->ingress].verdict)
    awaiting_verdict_[frame->ingress].push_back(frame);
  return true;
}

void ForwardingDevice::on_verdict(PortId id, unsigned code) {
  const auto fail = [&](const char* problem) {
    rtl_.fail(fmt::format("{} gave verdict {} {}", unit_.design.ports[id].verdict->valid.name(),
                          code, problem));
  };
  if (awaiting_verdict_[id].empty()) return fail("when no frame was waiting for one");
  const FramePtr frame = awaiting_verdict_[id].front().lock();
  awaiting_verdict_[id].pop_front();
  if (code == kForwardedVerdict) return;
  if (!frame || !scoreboard_.is_waiting(*frame)) return fail("on a frame that had come out");
  note_progress();
  if (code != kTrimmedVerdict) return scoreboard_.drop(*frame, kVerdictCauses[code]);

  Packet packet = frame->packet;
  if (!trim(packet)) return fail("on a frame that this fabric does not trim");
  if (packet.opcode != Opcode::kDatagram)
    ++port(frame->exits.size() == 1 ? frame->exits.front() : id).counters().trims;
  scoreboard_.expect_trimmed(frame, std::move(packet));
}

/// An XGMII output cannot leave a gap in a frame, so only AXI-Stream needs the frame to keep up
/// with the link.
std::optional<Packet> ForwardingDevice::foresee(PortId id, const Octets& headers) {
  const bool may_lag = unit_.design.ports[id].output->axis() != nullptr;
  return scoreboard_.foresee(id, headers, may_lag ? port(id).rate() : 0);
}

Departure ForwardingDevice::judge(PortId id, const OutboundBytes& frame) {
  Departure departure = scoreboard_.judge(id, frame);
  if (!departure.is_new) note_progress();
  if (departure.was_marked_here) ++port(id < port_count() ? id : 0).counters().ecn_marks;
  return departure;
}

void ForwardingDevice::on_silence(std::int64_t since_cycle) {
  if (scoreboard_.give_up_until(since_cycle)) return;
  stall("it has taken " + counted(scoreboard_.frames_inside(), "frame") +
        ", and passed none on in {}");
}

}  // namespace weft
