#include "switch_mac.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <weft/wire/rdma_fields.hpp>

#include "switch_settings.hpp"

namespace weft {
namespace {

constexpr int kCountBits = 12;

/// The model marks only data packets, but a design may treat an atomic's operands as data.
bool may_be_marked(const Packet& packet) {
  return carries_data(packet.opcode) || atomic_kind(packet) != AtomicKind::kNone;
}

std::uint16_t first_limit(const LinkEnd& end) {
  return wrap_credits(std::min(end.lane_blocks, kMaxCreditsAdvertised));
}

}  // namespace

SwitchPins::SwitchPins(RtlHarness& rtl)
    : rx_valid(rtl.input("rx_valid_i")),
      rx_first(rtl.input("rx_first_i")),
      rx_data(rtl.input("rx_data_i")),
      rx_dropped(rtl.output("rx_dropped_o")),
      tx_ready(rtl.input("tx_ready_i")),
      tx_valid(rtl.output("tx_valid_o")),
      tx_first(rtl.output("tx_first_o")),
      tx_data(rtl.output("tx_data_o")),
      tx_credit_ready(rtl.input("tx_credit_ready_i")),
      rx_credit{rtl.input("rx_credit_valid_i"), rtl.input("rx_credit_lane_i"),
                rtl.input("rx_credit_sent_i"), rtl.input("rx_credit_limit_i")},
      tx_credit{rtl.output("tx_credit_valid_o"), rtl.output("tx_credit_lane_o"),
                rtl.output("tx_credit_sent_o"), rtl.output("tx_credit_limit_o")},
      lane_bits(rtl.field_bits(rx_credit.lane, rtl.parameter("Ports"))) {
  const int ports = rtl.parameter("Ports");
  for (const Pin* data : {&rx_data, &tx_data}) {
    if (ports <= 64 && data->width() == ports * 8 * kBeatBytes && !data->is_inverted()) continue;
    throw ValueError(fmt::format("{} has {} bits for {} ports", data->name(), data->width(), ports),
                     "it must have 512 for each of at most 64, and not be inverted");
  }
}

SwitchMac::SwitchMac(const DeviceContext& device, const PortConfig& port, PortId id,
                     RtlHarness& rtl, const SwitchPins& pins, PacketSwitchScoreboard& scoreboard,
                     std::function<void()> on_arrival)
    : scheduler_(device.scheduler),
      link_(device.link),
      port_(port),
      sockets_("port" + std::to_string(id), *this),
      credits_(static_cast<std::size_t>(link_.qos.lanes), CreditSender(0)),
      id_(id),
      rtl_(rtl),
      pins_(pins),
      scoreboard_(scoreboard),
      on_arrival_(std::move(on_arrival)),
      wire_(port_.cable.rate) {}

void SwitchMac::train(Lane lane) {
  receive_credit({lane, 0, first_limit(port_.far)});
  set(pins_.tx_credit_ready, true);
  rtl_.expect(pins_.tx_credit.valid, id_, 1, 1);
  rtl_.expect(pins_.tx_credit.limit, id_, kCountBits, first_limit(port_.near));
}

void SwitchMac::drive(Picoseconds now, Picoseconds period_ps) {
  set(pins_.rx_valid, false);
  set(pins_.rx_credit.valid, false);
  for (; next_arrival_ps() <= now; arrivals_.pop_front()) {
    const std::optional<CreditUpdate>& update = arrivals_.front().credit;
    if (!update) break;
    updates_[update->lane] = *update;
  }
  const bool has_beat = next_arrival_ps() <= now;
  if (!updates_.empty()) {
    // An update must not fall behind a packet of its own lane.
    auto update = updates_.find(has_beat ? link_.lane_of(arrivals_.front().packet) : 0);
    if (update == updates_.end()) update = updates_.begin();
    receive_credit(updates_.extract(update).mapped());
  }
  if (has_beat) receive_beat();

  // There must be a cycle for each lane's update before the next packet starts.
  const bool takes_credit = wire_.free_at() < now + link_.qos.lanes * period_ps;
  set(pins_.tx_credit_ready, takes_credit);
  if (takes_credit && is_high(pins_.tx_credit.valid)) send_credit(now);
  const Picoseconds needed_ps =
      outgoing_ ? outgoing_start_ps_ + wire_time(bytes_out_) : wire_.free_at();
  set(pins_.tx_ready, needed_ps < now + period_ps);
}

void SwitchMac::sample(Picoseconds now, Picoseconds period_ps) {
  rtl_.expect(pins_.rx_dropped, id_, 1, 0);
  if (!is_high(pins_.tx_ready)) rtl_.expect(pins_.tx_valid, id_, 1, 0);
  // A beat may be one cycle late. After that, the wire would have no byte to send.
  if (outgoing_ && now > outgoing_start_ps_ + wire_time(bytes_out_) + period_ps)
    rtl_.expect(pins_.tx_valid, id_, 1, 1);
  if (!is_high(pins_.tx_valid)) return;

  const std::uint8_t* beat = pins_.tx_data.bytes() + id_ * kBeatBytes;
  rtl_.expect(pins_.tx_first, id_, 1, outgoing_ ? 0 : 1);
  if (!outgoing_) start_packet(beat, now);
  if (outgoing_) check_beat(beat);
}

Picoseconds SwitchMac::next_need_ps() const {
  return outgoing_ || !updates_.empty() || is_high(pins_.tx_credit.valid) ? 0 : next_arrival_ps();
}

/// Only packets and credit updates arrive, because check_switch_settings rules out pauses and
/// aborts.
tlm::tlm_sync_enum SwitchMac::nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                              sc_core::sc_time& delay) {
  const Picoseconds head_ps = scheduler_.kernel_time() + from_sc_time(delay);
  Arrival& arrival =
      arrivals_.emplace_back(Arrival{head_ps, head_ps + transfer.duration_ps, transfer.packet, {}});
  if (phase == LinkPhase::kCredit) {
    arrival.credit = transfer.credit;
  } else {
    ++counters_.packets_received;
    counters_.bytes_received += transfer.packet.frame_bytes;
  }
  on_arrival_();
  return tlm::TLM_COMPLETED;
}

Picoseconds SwitchMac::next_arrival_ps() const {
  if (arrivals_.empty()) return kNever;
  const Arrival& next = arrivals_.front();
  return std::min(next.tail_ps, next.head_ps + wire_time(bytes_in_ + kBeatBytes));
}

void SwitchMac::receive_credit(const CreditUpdate& update) {
  credits_[update.lane].set_limit(update.credit_limit);
  set(pins_.rx_credit.valid, true);
  pins_.rx_credit.lane.set_field(id_, pins_.lane_bits, update.lane);
  pins_.rx_credit.sent.set_field(id_, kCountBits, update.blocks_sent);
  pins_.rx_credit.limit.set_field(id_, kCountBits, update.credit_limit);
}

void SwitchMac::receive_beat() {
  if (bytes_in_ == 0) incoming_ = scoreboard_.add(link_, id_, arrivals_.front().packet);
  const Bytes bytes_left = incoming_->packet.frame_bytes - bytes_in_;
  set(pins_.rx_valid, true);
  set(pins_.rx_first, bytes_in_ == 0);
  std::copy_n(incoming_->octets.begin() + bytes_in_, count_of(std::min(bytes_left, kBeatBytes)),
              pins_.rx_data.bytes() + id_ * kBeatBytes);
  bytes_in_ = bytes_left > kBeatBytes ? bytes_in_ + kBeatBytes : 0;
  if (bytes_in_ != 0) return;
  arrivals_.pop_front();
  incoming_.reset();
}

void SwitchMac::send_credit(Picoseconds now) {
  const SwitchPins::Credit& credit = pins_.tx_credit;
  Transfer transfer;
  transfer.credit = {static_cast<Lane>(credit.lane.field(id_, pins_.lane_bits)),
                     static_cast<std::uint16_t>(credit.sent.field(id_, kCountBits)),
                     static_cast<std::uint16_t>(credit.limit.field(id_, kCountBits))};
  ++counters_.credit_updates_sent;
  announce(LinkPhase::kCredit, transfer, link_.framing.credit_update_bytes(), now);
}

void SwitchMac::start_packet(const std::uint8_t* beat, Picoseconds now) {
  outgoing_ = scoreboard_.take(id_, beat);
  if (!outgoing_) return rtl_.expect(pins_.tx_valid, id_, 1, 0);
  Packet packet = outgoing_->packet;
  if (may_be_marked(packet) && !packet.congestion_marked &&
      (beat[PacketSwitchScoreboard::kFecnByte] & PacketSwitchScoreboard::kFecnBit) != 0) {
    packet.congestion_marked = true;
    ++counters_.ecn_marks;
  }
  counters_.count_sent(packet);
  counters_.route_choices += outgoing_->has_one_exit() ? 0 : 1;
  credits_[link_.lane_of(packet)].send(link_.blocks_in(packet.frame_bytes));
  outgoing_start_ps_ = announce(LinkPhase::kPacket, {0, packet}, packet.frame_bytes, now);
  bytes_out_ = 0;
}

void SwitchMac::check_beat(const std::uint8_t* beat) {
  const Packet& packet = outgoing_->packet;
  const Bytes count = std::min(packet.frame_bytes - bytes_out_, kBeatBytes);
  std::array<std::uint8_t, kBeatBytes> expected{};
  std::copy_n(outgoing_->octets.begin() + bytes_out_, count_of(count), expected.begin());
  if (bytes_out_ == 0 && may_be_marked(packet))
    expected[PacketSwitchScoreboard::kFecnByte] |=
        beat[PacketSwitchScoreboard::kFecnByte] & PacketSwitchScoreboard::kFecnBit;
  if (const Bytes at = std::mismatch(beat, beat + count, expected.begin()).first - beat; at < count)
    rtl_.expect(pins_.tx_data, static_cast<int>(id_ * kBeatBytes + at), 8, expected[at]);
  bytes_out_ += count;
  if (bytes_out_ == packet.frame_bytes) outgoing_.reset();
}

/// Sends a frame to the peer. Returns its start time, which is after any frame that is still on the
/// wire.
Picoseconds SwitchMac::announce(LinkPhase phase, Transfer transfer, Bytes bytes, Picoseconds now) {
  const Picoseconds start_ps = std::max(now, wire_.free_at());
  transfer.duration_ps = wire_.send(bytes, start_ps) - start_ps;
  counters_.busy_ps += transfer.duration_ps;
  sc_core::sc_time delay =
      to_sc_time(start_ps + port_.near.egress_ps + port_.cable.delay_ps - scheduler_.kernel_time());
  sockets_.tx->nb_transport_fw(transfer, phase, delay);
  return start_ps;
}

}  // namespace weft
