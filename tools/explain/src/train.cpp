#include "train.hpp"

#include <algorithm>
#include <unordered_map>

namespace weft {
namespace {

std::pair<PacketStep::Kind, PortRef> stage_key(const PacketStep& step) {
  const bool is_of_adapter =
      step.kind == PacketStep::Kind::kFetch || step.kind == PacketStep::Kind::kWrite;
  return {step.kind, is_of_adapter ? PortRef{step.port.node, 0} : step.port};
}

std::optional<PortRef> port_with_maximum(const std::map<PortRef, std::int64_t>& amounts) {
  const auto largest =
      std::max_element(amounts.begin(), amounts.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  return largest != amounts.end() ? std::optional(largest->first) : std::nullopt;
}

}  // namespace

const Train::Place* Train::Stage::before(const Place& place) const {
  const auto next = std::lower_bound(passes.begin(), passes.end(), place);
  return next == passes.begin() ? nullptr : &*std::prev(next);
}

Train::Train(const Sending& sending, const std::vector<const Journey*>& answers, bool is_reliable)
    : sending_(sending) {
  std::copy_if(
      answers.begin(), answers.end(), std::back_inserter(lost_answers_),
      [](const Journey* answer) { return answer->drop && answer->packet.opcode != Opcode::kCnp; });
  find_wastes(std::any_of(answers.begin(), answers.end(), [](const Journey* answer) {
    return answer->packet.opcode == Opcode::kRnrNak;
  }));
  if (!is_reliable) wastes_.assign(size(), std::nullopt);
  index_stages();
  find_congested_ports();
}

const Train::Stage& Train::stage_of(const PacketStep& step) const {
  static const Stage kUnpassed;
  const auto entry = stages_.find(stage_key(step));
  return entry != stages_.end() ? entry->second : kUnpassed;
}

std::optional<Reason> Train::why_repeated(std::size_t packet) const {
  if (packet < size()) {
    // Go-back-N resends from the last acknowledged packet, which may be before the lost packet.
    for (std::size_t each = packet; each < size() && earlier_copies_[each]; ++each) {
      if (const auto& waste = wastes_[*earlier_copies_[each]]) return waste;
    }
    return wastes_[packet];
  }
  // Find the last copy of the lowest sequence number that has not been accepted.
  std::map<std::size_t, std::size_t> last_by_first;
  std::vector<std::size_t> firsts(size());
  for (std::size_t each = 0; each < size(); ++each) {
    firsts[each] = earlier_copies_[each] ? firsts[*earlier_copies_[each]] : each;
    std::size_t& last = last_by_first.try_emplace(firsts[each], each).first->second;
    if (wastes_[last]) last = each;
  }
  for (const auto& [first, last] : last_by_first) {
    if (wastes_[last]) return wastes_[last];
  }
  return lost_answer(0, kNever);
}

std::optional<Reason> Train::last_waste(Picoseconds time) const {
  const auto later = std::partition_point(
      sending_.packets.begin(), sending_.packets.end(),
      [&](const Journey* journey) { return journey->steps.front().begin_ps <= time; });
  for (std::size_t packet = later - sending_.packets.begin(); packet-- > 0;) {
    if (wastes_[packet]) return wastes_[packet];
  }
  return std::nullopt;
}

std::optional<Reason> Train::lost_answer(Picoseconds from_ps, Picoseconds to_ps) const {
  const auto first = std::partition_point(
      lost_answers_.begin(), lost_answers_.end(),
      [&](const Journey* answer) { return answer->steps.front().begin_ps < from_ps; });
  if (first == lost_answers_.end() || (*first)->steps.front().begin_ps >= to_ps)
    return std::nullopt;
  return Reason{Cause::kRepeats, (*first)->drop->port, "its acknowledgements were lost"};
}

PortRef Train::least_used_port(HostId host, PortId ports) const {
  const auto packets_at = [&](PortId port) {
    return stage_of({0, 0, {host, port}, PacketStep::Kind::kQueue}).passes.size();
  };
  PortId least_used = 0;
  for (PortId port = 1; port < ports; ++port)
    least_used = packets_at(port) < packets_at(least_used) ? port : least_used;
  return {host, least_used};
}

std::vector<SenderChange>::const_iterator Train::change_after(Picoseconds time) const {
  return std::partition_point(sending_.changes->begin() + 1, sending_.changes->end(),
                              [&](const SenderChange& each) { return each.time_ps <= time; });
}

void Train::index_stages() {
  for (std::size_t packet = 0; packet < size(); ++packet) {
    const std::vector<PacketStep>& steps = (*this)[packet].steps;
    for (std::size_t place = 0; place < steps.size(); ++place) {
      const PacketStep& step = steps[place];
      const bool was_never_sent =
          step.kind == PacketStep::Kind::kQueue && place + 1 == steps.size();
      if (step.kind == PacketStep::Kind::kWire || step.end_ps == kNever || was_never_sent) continue;
      Stage& stage = stages_[stage_key(step)];
      stage.passes.push_back({step.end_ps, packet, place});
      stage.min_ps = std::min(stage.min_ps, step.end_ps - step.begin_ps);
    }
  }
  for (auto& [key, stage] : stages_) std::sort(stage.passes.begin(), stage.passes.end());
}

void Train::find_wastes(bool met_unready_receiver) {
  std::unordered_map<std::uint32_t, std::size_t> last_copies;
  for (std::size_t packet = 0; packet < size(); ++packet) {
    const Journey& journey = (*this)[packet];
    const auto [copy, is_first] = last_copies.try_emplace(journey.packet.sequence, packet);
    const std::size_t earlier = std::exchange(copy->second, packet);
    earlier_copies_.push_back(is_first || !journey.is_repeat ? std::nullopt
                                                             : std::optional(earlier));
    wastes_.push_back(judge(packet, met_unready_receiver));
  }
}

/// Says why a packet was wasted. A packet that was discarded because an earlier packet was lost
/// gets the reason for that loss.
std::optional<Reason> Train::judge(std::size_t packet, bool met_unready_receiver) const {
  const Journey& journey = (*this)[packet];
  if (journey.trimmed_at)
    return Reason{Cause::kRepeats, *journey.trimmed_at, "its packets were trimmed"};
  if (const std::optional<Drop>& drop = journey.drop)
    return Reason{Cause::kRepeats, drop->port,
                  kDropCauses[static_cast<std::size_t>(drop->cause)].reason};
  if (journey.fate != Journey::Fate::kBeyondGap && journey.fate != Journey::Fate::kDiscarded)
    return std::nullopt;
  const PortRef receiver = journey.steps.back().port;
  if (journey.fate == Journey::Fate::kBeyondGap) {
    if (packet > 0 && wastes_[packet - 1] &&
        wrap_sequence((*this)[packet - 1].packet.sequence + 1) == journey.packet.sequence)
      return wastes_[packet - 1];
    return Reason{Cause::kRepeats, receiver,
                  "its packets came out of order, and go-back-N discarded them"};
  }
  if (met_unready_receiver) return Reason{Cause::kHost, receiver.node, kNoReceive};
  const auto copy = earlier_copies_[packet];
  if (copy && wastes_[*copy]) return wastes_[*copy];
  if (auto lost =
          copy ? lost_answer((*this)[*copy].steps.front().begin_ps, journey.steps.front().begin_ps)
               : std::nullopt)
    return lost;
  return Reason{Cause::kRepeats, receiver, "packets that were only late were sent again"};
}

void Train::find_congested_ports() {
  std::map<PortRef, std::int64_t> signals;
  std::map<PortRef, std::int64_t> queued_ps;
  for (const Journey* journey : sending_.packets) {
    if (const auto& port = journey->marked_at ? journey->marked_at : journey->trimmed_at)
      ++signals[*port];
    for (const PacketStep& step : journey->steps) {
      if (step.kind == PacketStep::Kind::kQueue && step.port.node != journey->packet.source &&
          step.end_ps != kNever && step.end_ps > step.begin_ps)
        queued_ps[step.port] += count_of(step.end_ps - step.begin_ps);
    }
  }
  signalled_at_ = port_with_maximum(signals);
  queued_longest_at_ = port_with_maximum(queued_ps);
}

}  // namespace weft
