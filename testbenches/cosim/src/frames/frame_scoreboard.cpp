#include "frame_scoreboard.hpp"

#include <algorithm>
#include <numeric>

#include <weft/base/detail/text.hpp>
#include <weft/wire/packet_frames.hpp>

namespace weft {
namespace {

/// How many past frames are kept. A copy of an older frame is treated as a frame that the design
/// made.
constexpr std::size_t kFramesRemembered = 4096;
/// A damaged frame is compared with this many of the oldest frames inside.
constexpr int kFramesCompared = 16;
constexpr int kIcrcBytes = 4;

bool has_exit(const std::vector<PortId>& exits, PortId port) {
  return std::find(exits.begin(), exits.end(), port) != exits.end();
}

/// The IP identification of a frame. It is never 0, which is left for frames that a design makes.
std::uint16_t identification_of(std::int64_t serial) {
  return static_cast<std::uint16_t>((serial - 1) % 0xFFFF + 1);
}

}  // namespace

FrameScoreboard::FrameScoreboard(FrameUnit& unit, const LinkConfig& link, PayloadPool& payloads,
                                 std::function<void(const InboundFrame&, DropCause)> on_lost)
    : unit_(unit),
      allowed_(unit.options.allowed),
      link_(link),
      payloads_(payloads),
      on_lost_(std::move(on_lost)),
      forwardable_(forwardable_bits(link.framing)),
      bytes_bound_(unit.design.ports.size()) {}

void FrameScoreboard::enter(const FramePtr& frame) {
  frame->serial = ++last_serial_;
  add(frame);
}

bool FrameScoreboard::is_waiting(const InboundFrame& frame) const {
  const auto entry = inside_.find(frame.serial);
  return entry != inside_.end() && !entry->second.foreseen_at;
}

void FrameScoreboard::drop(const InboundFrame& frame, DropCause cause) {
  on_lost_(frame, frame.packet.is_corrupt ? DropCause::kLinkLoss : cause);
  remove(inside_.find(frame.serial));
}

/// The design may still be taking the original frame in, so a copy is changed.
void FrameScoreboard::expect_trimmed(const FramePtr& frame, Packet packet) {
  const auto changed = std::make_shared<InboundFrame>(*frame);
  changed->is_doomed = packet.opcode == Opcode::kDatagram;  // nobody answers a trimmed datagram
  changed->lane = link_.lane_of(packet);
  changed->packet = std::move(packet);
  remove(inside_.find(frame->serial));
  add(changed);
}

void FrameScoreboard::add(const FramePtr& frame) {
  const Serial serial = frame->serial;
  frame->octets = octets_for(*frame, link_.framing, unit_.wire, identification_of(serial));

  Entry entry{frame, key_of(frame->octets)};
  for (auto twin = by_key_.lower_bound({entry.key, 0});
       twin != by_key_.end() && twin->first == entry.key; ++twin) {
    Entry& other = inside_.at(twin->second);
    if (flow_of(*other.frame) != flow_of(*frame)) entry.has_twin = other.has_twin = true;
  }
  by_key_.emplace(entry.key, serial);
  by_flow_.emplace(flow_of(*frame), serial);
  bytes_bound_[frame->exits.front()] += frame->packet.frame_bytes;
  inside_.emplace_hint(inside_.end(), serial, std::move(entry));
}

std::optional<Packet> FrameScoreboard::foresee(PortId port, const Octets& headers,
                                               BitsPerSecond rate) {
  const std::string key = key_of(headers);
  const auto first = by_key_.lower_bound({key, 0});
  if (allowed_.change || first == by_key_.end() || first->first != key) return std::nullopt;
  Entry& entry = inside_.at(first->second);
  const InboundFrame& frame = *entry.frame;
  if (entry.has_twin || entry.foreseen_at || frame.is_doomed || !has_exit(frame.exits, port) ||
      (!frame.is_whole && frame.rate < rate))
    return std::nullopt;
  entry.foreseen_at = port;
  Packet packet = frame.packet;
  packet.congestion_marked = is_marked(link_.framing, headers);
  return packet;
}

Departure FrameScoreboard::judge(PortId port, const OutboundBytes& out) {
  auto entry = find_by_headers(out.octets);
  if (entry == inside_.end() || first_change(entry->second.frame->octets, out.octets))
    entry = find_changed(port, out, entry);
  if (entry == inside_.end()) {
    const auto past = history_.find(key_of(out.octets));
    return past == history_.end() ? as_made(out) : as_copy(past->second, port, out);
  }

  const InboundFrame& in = *entry->second.frame;
  const bool is_misrouted = !has_exit(in.exits, port);
  if ((is_misrouted && allowed_.flooding) || entry->second.foreseen_at.value_or(port) != port)
    return as_copy(past_of(entry, false), port, out);
  if (is_misrouted) {
    breach(port,
           fmt::format("has {}, which belongs on port {} and not {}", describe(in),
                       fmt::join(in.exits, " or "), port),
           flooding_word());
  }
  return pass(entry, port, out);
}

bool FrameScoreboard::give_up_until(std::int64_t cycle) {
  while (!inside_.empty() && inside_.begin()->second.frame->first_cycle <= cycle) {
    const InboundFrame& frame = *inside_.begin()->second.frame;
    if (!allowed_.loss && !frame.packet.is_corrupt) {
      if (frames_passed_ == 0) return false;
      breach(frame.exits.front(),
             fmt::format("has not had {} in {}, so it is lost", describe(frame),
                         counted(unit_.options.patience_cycles, "cycle")),
             "loss");
      break;
    }
    lose(inside_.begin());
  }
  return true;
}

std::vector<FramePtr> FrameScoreboard::frames_owed() const {
  std::vector<FramePtr> frames;
  for (const auto& [serial, entry] : inside_) {
    if (entry.frame->is_whole && !entry.frame->packet.is_corrupt) frames.push_back(entry.frame);
  }
  return frames;
}

// Identifying a frame.

FrameScoreboard::FlowKey FrameScoreboard::flow_of(const InboundFrame& frame) {
  return {frame.ingress, frame.lane, frame.packet.source, frame.packet.destination};
}

std::string FrameScoreboard::key_of(const Octets& octets) const {
  std::string key(std::min(octets.size(), forwardable_.size()), '\0');
  for (std::size_t at = 0; at < key.size(); ++at)
    key[at] = static_cast<char>(octets[at] & ~forwardable_[at]);
  return key;
}

std::optional<std::size_t> FrameScoreboard::first_change(const Octets& before,
                                                         const Octets& after) const {
  const std::size_t common = std::min(before.size(), after.size());
  std::size_t at = 0;
  for (; at < std::min(common, forwardable_.size()); ++at) {
    if (((before[at] ^ after[at]) & ~forwardable_[at]) != 0) return at;
  }
  at = std::mismatch(before.data() + at, before.data() + common, after.data() + at).first -
       before.data();
  return at == common && before.size() == after.size() ? std::nullopt : std::optional(at);
}

/// Finds the frame that has these headers. Of several, it prefers the oldest that is unchanged.
FrameScoreboard::Inside::iterator FrameScoreboard::find_by_headers(const Octets& octets) {
  const std::string key = key_of(octets);
  const auto has_key = [&](auto place) { return place != by_key_.end() && place->first == key; };
  const auto first = by_key_.lower_bound({key, 0});
  if (!has_key(first)) return inside_.end();
  for (auto twin = first; has_key(std::next(first)) && has_key(twin); ++twin) {
    const auto entry = inside_.find(twin->second);
    if (!first_change(entry->second.frame->octets, octets)) return entry;
  }
  return inside_.find(first->second);
}

/// Finds the frame that a changed frame came from. If its checksums are right, it is identified by
/// its IP identification, or on InfiniBand by its ICRC. Otherwise its headers cannot be trusted,
/// and the most similar frame of the same length is chosen.
FrameScoreboard::Inside::iterator FrameScoreboard::find_changed(PortId port,
                                                                const OutboundBytes& out,
                                                                Inside::iterator by_headers) {
  const auto decoded = decode_packet(link_.framing, out.octets);
  const auto* frame = std::get_if<RdmaFrame>(&decoded);
  const bool is_damaged = out.is_bad || frame == nullptr || frame->has_bad_icrc;
  const auto* roce = is_damaged ? nullptr : std::get_if<RoceHeaders>(&frame->network);
  const auto distance_to = [&](const Entry& entry) {
    const Octets& octets = entry.frame->octets;
    // If the lengths differ, only the headers can be compared.
    if (octets.size() != out.octets.size()) return std::size_t{0};
    return std::inner_product(octets.begin(), octets.end(), out.octets.begin(), std::size_t{0},
                              std::plus<>(), std::not_equal_to<>());
  };
  const bool has_headers = by_headers != inside_.end();
  if (!is_damaged && has_headers) return by_headers;

  auto best = by_headers;
  std::size_t min_distance = has_headers ? distance_to(best->second) : out.octets.size() / 2;
  auto entry = inside_.begin();
  for (int tried = 0; entry != inside_.end() && tried < kFramesCompared; ++entry) {
    const InboundFrame& in = *entry->second.frame;
    if (!has_exit(in.exits, port) || entry->second.foreseen_at) continue;
    if (roce != nullptr && roce->identification == identification_of(entry->first) &&
        frame->payload.size() == in.packet.payload_bytes)
      return entry;
    if (in.octets.size() != out.octets.size()) continue;
    if (!is_damaged) {
      if (roce == nullptr &&
          std::equal(in.octets.end() - kIcrcBytes, in.octets.end(), out.octets.end() - kIcrcBytes))
        return entry;
      continue;
    }
    ++tried;
    if (const std::size_t distance = distance_to(entry->second); distance < min_distance) {
      min_distance = distance;
      best = entry;
    }
  }
  return best;
}

// Deciding what becomes of a frame.

Departure FrameScoreboard::pass(Inside::iterator entry, PortId port, const OutboundBytes& out) {
  Departure departure = judge_bytes(*entry->second.frame, port, out);
  departure.was_marked_here = departure.packet && departure.packet->congestion_marked &&
                              !entry->second.frame->packet.congestion_marked;
  if (departure.packet && entry->second.frame->is_doomed)
    departure = Departure::dropped(DropCause::kEgressThreshold, false);
  check_order(entry, port);
  ++frames_passed_;
  if (!unit_.design.rtl.has_failed()) retire(entry, /*was_lost=*/false);
  return departure;
}

Departure FrameScoreboard::judge_bytes(const InboundFrame& in, PortId port,
                                       const OutboundBytes& out) {
  if (in.has_bad_fcs && !out.is_bad)
    breach(port, "has " + describe(in) + " as a good frame, though its FCS was wrong", nullptr);
  if (out.is_bad && !in.packet.is_corrupt && !allowed_.loss && !allowed_.change)
    breach(port, "has " + describe(in) + " with a wrong FCS, or marked as bad", "loss");
  if (out.is_bad || in.packet.is_corrupt) return Departure::dropped(DropCause::kLinkLoss, false);
  if (out.octets == in.octets) return Departure::sent(in.packet, false);

  if (unit_.wire.encode) return judge_undecodable(in, port, out.octets);

  const auto decoded = decode_packet(link_.framing, out.octets);
  const auto* defect = std::get_if<Malformed>(&decoded);
  if (!allowed_.change) {
    std::string change = describe_change(in, out.octets);
    if (change.empty() && defect != nullptr) change = defect->reason;
    if (!change.empty()) breach(port, "has " + describe(in) + ", but " + change, "change");
  }
  if (defect != nullptr) return Departure::malformed(defect->reason, false);
  return as_changed(in, std::get<RdmaFrame>(decoded));
}

/// Checks a frame of a transport other than RDMA. Only the fields that forwarding may change are
/// decoded.
Departure FrameScoreboard::judge_undecodable(const InboundFrame& in, PortId port,
                                             const Octets& octets) {
  std::string change = describe_change(in, octets);
  if (change.empty() && !has_right_ip_checksum(octets)) change = "its IP checksum is wrong";
  if (!change.empty()) {
    breach(port, "has " + describe(in) + ", but " + change, nullptr);
    return {};
  }
  Packet packet = in.packet;
  packet.congestion_marked = is_marked(link_.framing, octets);
  return Departure::sent(std::move(packet), false);
}

std::string FrameScoreboard::describe_change(const InboundFrame& in, const Octets& octets) const {
  const std::optional<std::size_t> at = first_change(in.octets, octets);
  if (at && in.octets.size() != octets.size())
    return fmt::format("it has {} B and not {}", octets.size(), in.octets.size());
  if (at)
    return fmt::format("byte {} is {:#04x} and not {:#04x}", *at, octets[*at], in.octets[*at]);
  return in.packet.congestion_marked && !is_marked(link_.framing, octets) ? "its mark is gone" : "";
}

/// Makes the packet for a frame that the design has changed. It still belongs to its message if its
/// addresses, its transport headers and its length are unchanged.
Departure FrameScoreboard::as_changed(const InboundFrame& in, const RdmaFrame& frame) {
  auto read = packet_from(frame, link_, unit_.hosts, payloads_);
  const RdmaFrame before = std::get<RdmaFrame>(decode_packet(link_.framing, in.octets));
  RdmaFrame with_old_headers = frame;
  with_old_headers.transport = before.transport;
  with_old_headers.transport.fecn = frame.transport.fecn;
  const auto read_before = packet_from(before, link_, unit_.hosts, payloads_);
  Packet* now = std::get_if<Packet>(&read);
  // This is null if the frame is to or from a reduction engine.
  const Packet* then = std::get_if<Packet>(&read_before);
  const bool is_same_part =
      frame.payload.size() == before.payload.size() && encode(with_old_headers) == encode(frame) &&
      (then == nullptr ||
       (now != nullptr && now->source == then->source && now->destination == then->destination));
  if (!is_same_part) {
    if (now == nullptr) return Departure::malformed(std::get<Malformed>(read).reason, false);
    now->sent_ps = in.packet.sent_ps;
    return Departure::sent(std::move(*now), false);
  }

  Packet packet = in.packet;
  const auto* roce = std::get_if<RoceHeaders>(&frame.network);
  packet.congestion_marked =
      roce != nullptr ? roce->ecn == RoceHeaders::kCongestionExperienced : frame.transport.fecn;
  packet.has_bad_icrc = frame.has_bad_icrc;
  if (roce != nullptr) packet.entropy = roce->source_port;
  if (then != nullptr && now->priority != then->priority) {
    packet.priority = now->priority;
    packet.lane_step = 0;
  }
  if (packet.moves_bytes() && frame.payload != before.payload)
    packet.payload.edit().bytes = frame.payload;
  return Departure::sent(std::move(packet), false);
}

Departure FrameScoreboard::as_copy(const Past& past, PortId port, const OutboundBytes& out) {
  const std::string packet_name = describe_packet(past.headers);
  if (!has_exit(past.exits, port)) {
    if (!allowed_.flooding)
      breach(port,
             fmt::format("has a copy of {}, which does not belong on port {}", packet_name, port),
             flooding_word());
    return Departure::dropped(DropCause::kRtl, true);
  }
  if (past.was_lost && !allowed_.reorder)
    breach(port, "has " + packet_name + " after a later frame of its flow", "reorder");
  if (!past.was_lost && !allowed_.repeat) breach(port, "has " + packet_name + " again", "repeat");

  Departure departure = as_made(out);
  if (!departure.packet) return departure;
  Packet& packet = *departure.packet;
  const PacketHeaders read = packet;
  if (read.opcode != past.headers.opcode || read.payload_bytes != past.headers.payload_bytes)
    return departure;
  static_cast<PacketHeaders&>(packet) = past.headers;
  packet.congestion_marked = read.congestion_marked;
  packet.has_bad_icrc = read.has_bad_icrc;
  if (!past.message || !packet.payload) return departure;
  PayloadBlock& block = packet.payload.edit();
  block.header = *past.message;
  if (block.header.moves_bytes)
    block.bytes = data_of(std::get<RdmaFrame>(decode_packet(link_.framing, out.octets)));
  return departure;
}

Departure FrameScoreboard::as_made(const OutboundBytes& out) {
  if (out.is_bad) return Departure::dropped(DropCause::kLinkLoss, true);
  const auto decoded = decode_packet(link_.framing, out.octets);
  if (const auto* defect = std::get_if<Malformed>(&decoded))
    return Departure::malformed(defect->reason, true);
  auto read = packet_from(std::get<RdmaFrame>(decoded), link_, unit_.hosts, payloads_);
  if (const auto* defect = std::get_if<Malformed>(&read))
    return Departure::malformed(defect->reason, true);
  std::get<Packet>(read).sent_ps = out.head_ps;
  return Departure::sent(std::get<Packet>(std::move(read)), true);
}

/// Checks that a frame has not overtaken another. Only the frames of one flow that leave by one
/// port must keep their order. Any other overtaken frame counts as lost only after `patience`
/// cycles.
void FrameScoreboard::check_order(Inside::iterator entry, PortId port) {
  if (entry->second.has_twin) return;
  const InboundFrame& frame = *entry->second.frame;
  const FlowKey flow = flow_of(frame);
  if (!allowed_.reorder && std::exchange(last_out_[{flow, port}], entry->first) > entry->first)
    return breach(port, "has " + describe(frame) + " after a later frame of its flow", "reorder");
  const std::int64_t long_ago = unit_.design.rtl.cycle() - unit_.options.patience_cycles;
  for (auto place = by_flow_.lower_bound({flow, 0}); place->second < entry->first;) {
    const auto earlier = inside_.find((place++)->second);
    const InboundFrame& passed = *earlier->second.frame;
    const bool is_overdue =
        std::max(passed.first_cycle, unit_.totals.last_held_up_cycle) < long_ago;
    if (!is_overdue && allowed_.reorder) return;
    if (earlier->second.foreseen_at ||
        (!is_overdue && (earlier->second.has_twin || passed.exits != std::vector<PortId>{port})))
      continue;
    if (!allowed_.loss && !passed.packet.is_corrupt) {
      return breach(
          port,
          fmt::format("has {} before {}, which is therefore lost{}", describe_packet(frame.packet),
                      describe(passed), is_overdue ? "" : " or reordered"),
          is_overdue ? "loss" : R"(loss" or "reorder)");
    }
    lose(earlier);
  }
}

void FrameScoreboard::lose(Inside::iterator entry) {
  const InboundFrame& frame = *entry->second.frame;
  on_lost_(frame, frame.packet.is_corrupt ? DropCause::kLinkLoss : DropCause::kRtl);
  retire(entry, /*was_lost=*/true);
}

FrameScoreboard::Past FrameScoreboard::past_of(Inside::iterator entry, bool was_lost) const {
  const InboundFrame& frame = *entry->second.frame;
  const PayloadPtr& payload = frame.packet.payload;
  return {frame.packet, payload ? std::optional(payload->header) : std::nullopt, frame.exits,
          entry->first, was_lost};
}

void FrameScoreboard::retire(Inside::iterator entry, bool was_lost) {
  const auto& [serial, held] = *entry;
  history_.insert_or_assign(held.key, past_of(entry, was_lost));
  history_order_.emplace_back(held.key, serial);
  if (history_order_.size() > kFramesRemembered) {
    const auto oldest = history_.find(history_order_.front().first);
    if (oldest != history_.end() && oldest->second.serial == history_order_.front().second)
      history_.erase(oldest);
    history_order_.pop_front();
  }
  remove(entry);
}

void FrameScoreboard::remove(Inside::iterator entry) {
  const auto& [serial, held] = *entry;
  by_key_.erase({held.key, serial});
  by_flow_.erase({flow_of(*held.frame), serial});
  bytes_bound_[held.frame->exits.front()] -= held.frame->packet.frame_bytes;
  inside_.erase(entry);
}

std::string FrameScoreboard::describe(const InboundFrame& frame) const {
  return fmt::format("{} (in on {} at cycle {})", describe_packet(frame.packet),
                     unit_.design.ports[frame.ingress].input->data().name(), frame.first_cycle);
}

const char* FrameScoreboard::flooding_word() const {
  return unit_.design.rtl.design().block == "switch" ? "flooding" : nullptr;
}

void FrameScoreboard::breach(PortId port, const std::string& problem, const char* allowance) {
  unit_.design.rtl.fail(
      unit_.design.ports[port].output->data().name() + " " + problem +
      (allowance == nullptr ? "" : fmt::format(R"(; if that is meant, allow "{}")", allowance)));
}

}  // namespace weft
