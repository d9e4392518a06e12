#include "critical_path.hpp"

#include <algorithm>

namespace weft {
namespace {

std::uint8_t bit_if(bool holds, Milestone milestone) {
  return static_cast<std::uint8_t>((holds ? 1U : 0U) << static_cast<unsigned>(milestone));
}

}  // namespace

struct CriticalPath::Link {
  Link(Cause its_cause, const Leg& its_leg) : cause(std::move(its_cause)), leg(its_leg) {}
  /// A long chain would overflow the stack.
  ~Link() {
    while (cause.use_count() == 1) cause = std::move(cause->cause);
  }

  Cause cause;
  Leg leg;
};

CriticalPath::Key CriticalPath::key_of(const Message& message) {
  return {message.source, message.destination, message.tag,     message.channel,
          message.bytes,  message.leg,         message.start_ps};
}

void CriticalPath::on_flow_started(const Flow& flow) {
  const Message message = servers_.between_gpus(flow.message);
  const auto awaited = static_cast<std::uint8_t>(
      bit_if(true, Milestone::kSent) | bit_if(true, Milestone::kFinished) |
      bit_if(message.tells_receiver, Milestone::kReceived));
  posted_.emplace(key_of(message), Posted{cause_,
                                          {flow.id, message.source, message.destination,
                                           message.bytes, message.start_ps},
                                          awaited});
}

void CriticalPath::on_post(const Message& message, Picoseconds now) {
  if (!servers_.carries(message)) return;
  const auto awaited =
      static_cast<std::uint8_t>(bit_if(message.leg == NvlinkLeg::kGpuToGpu, Milestone::kSent) |
                                bit_if(true, Milestone::kReceived));
  posted_.emplace(key_of(message),
                  Posted{cause_,
                         {std::nullopt, message.source, message.destination, message.bytes, now},
                         awaited});
}

/// Messages that are alike in all their fields are taken to keep their order.
void CriticalPath::on_news(const Message& message, Milestone milestone, Picoseconds now) {
  const std::uint8_t bit = bit_if(true, milestone);
  const auto [first, end] = posted_.equal_range(key_of(message));
  const auto entry =
      std::find_if(first, end, [&](const auto& each) { return (each.second.awaited & bit) != 0; });
  if (entry == end) return;
  Posted& posted = entry->second;
  Leg leg = posted.leg;
  leg.end_ps = now;
  leg.milestone = milestone;
  cause_ = std::make_shared<Link>(posted.cause, leg);
  if ((posted.awaited ^= bit) == 0) posted_.erase(entry);
}

void CriticalPath::on_end(Picoseconds now) {
  end_ps_ = now;
  last_cause_ = cause_;
}

std::vector<Leg> CriticalPath::legs() const {
  std::vector<Leg> legs;
  for (const Link* link = last_cause_.get(); link != nullptr; link = link->cause.get())
    legs.push_back(link->leg);
  std::reverse(legs.begin(), legs.end());
  return legs;
}

}  // namespace weft
