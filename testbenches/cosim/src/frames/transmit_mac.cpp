#include "transmit_mac.hpp"

#include <algorithm>

namespace weft {

TransmitMac::TransmitMac(Device& device, PortId id, std::optional<ReceiveBuffer> queue)
    : device_(device), id_(id), port_(device.port(id)), queue_(queue) {}

void TransmitMac::push(Packet packet, Lane lane) {
  last_lane_ = kNoLane;
  last_tail_ps_ = kNever;
  const auto admission =
      queue_ ? queue_->admit(lane, packet.frame_bytes) : ReceiveBuffer::Admission::kAdmitted;
  if (admission == ReceiveBuffer::Admission::kDropped) {
    device_.count_drop(id_, packet, DropCause::kEgressThreshold);
    return device_.note_packet_gone();
  }
  if (admission == ReceiveBuffer::Admission::kStartsPause) congested_ |= lane_bit(lane);
  last_lane_ = lane;
  waiting_ |= lane_bit(lane);
  waiting_bytes_ += packet.frame_bytes;
  lanes_[lane].push_back(std::move(packet));
}

void TransmitMac::corrupt_last(Picoseconds now) {
  if (last_lane_ != kNoLane) {
    lanes_[last_lane_].back().is_corrupt = true;
  } else if (last_tail_ps_ != kNever && now < last_tail_ps_) {
    port_.abort(now);
  }
}

void TransmitMac::transmit(Picoseconds now) {
  if (!pauses_.empty() && now >= port_.free_at()) send_pause(now);
  const Lane lane = port_.arbitrate(waiting_, now, [this](Lane candidate) {
    return HeadPacket{lanes_[candidate].front().frame_bytes, &lanes_[candidate].front()};
  });
  if (lane != kNoLane) {
    Packet packet = std::move(lanes_[lane].front());
    lanes_[lane].pop_front();
    waiting_bytes_ -= packet.frame_bytes;
    if (queue_ && queue_->release(lane, packet.frame_bytes))
      congested_ = without(congested_, lane_bit(lane));
    device_.note_packet_gone();
    const Picoseconds tail_ps = port_.send(std::move(packet), lane, now);
    if (lanes_[lane].empty()) waiting_ = without(waiting_, lane_bit(lane));
    if (lanes_[lane].empty() && lane == last_lane_) {
      last_lane_ = kNoLane;
      last_tail_ps_ = tail_ps;
    }
  }
  if (!is_empty() && now < port_.free_at()) port_.wake_at(port_.free_at());
  if (!queue_) return;  // the queue is inside the design, where it cannot be measured
  Bytes& peak_bytes = port_.counters().peak_queue_bytes;
  peak_bytes = std::max(peak_bytes, waiting_bytes_);
}

void TransmitMac::send_pause(Picoseconds now) {
  Transfer transfer;
  transfer.pause = pauses_.front();
  pauses_.pop_front();
  port_.counters().count_sent(transfer.pause);
  port_.send_control(LinkPhase::kPause, transfer, kPauseFrameWireBytes, now);
}

}  // namespace weft
