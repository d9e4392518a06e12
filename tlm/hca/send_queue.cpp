#include <algorithm>

#include <weft/hca/send_queue.hpp>

namespace weft {

void SendQueue::post(const Message& message, RequestId id) {
  const std::int64_t first_packet = requester_.appended();
  requester_.append(framing_.packets_in(message.bytes));
  requests_.push_back({message, id, first_packet, requester_.appended()});
}

Bytes SendQueue::next_frame_bytes() const {
  const Request& request = requests_[sending_];
  return framing_.packet_of(request.message, requester_.next() - request.first_packet).frame_bytes;
}

SendQueue::Emission SendQueue::emit(Picoseconds now) {
  const Request& request = requests_[sending_];
  Emission emission{framing_.packet_of(request.message, requester_.next() - request.first_packet)};
  const bool ends_message = requester_.next() + 1 == request.end_packet;
  const Requester::Sent sent = requester_.send(ends_message, now);
  emission.packet.destination = request.message.destination;
  emission.packet.group = request.message.group;
  emission.packet.sequence = sent.sequence;
  emission.is_repeat = sent.is_repeat;
  if (ends_message && !sent.is_repeat) emission.finishes = request.id;

  if (request.message.transport == Transport::kDatagram) {
    // Nobody answers a datagram, so it counts as acknowledged once sent.
    requester_.on_ack(sent.sequence, now);
    requests_.pop_front();
  } else {
    emission.packet.wants_ack = sent.wants_ack;
    sending_ += ends_message ? 1 : 0;
  }
  return emission;
}

void SendQueue::on_response(const Packet& response, Picoseconds now,
                            std::vector<RequestId>& completed) {
  if (response.opcode == Opcode::kNak) {
    requester_.on_nak(response.sequence, now);
  } else {
    requester_.on_ack(response.sequence, now);
  }
  while (!requests_.empty() && requests_.front().end_packet <= requester_.acknowledged()) {
    completed.push_back(requests_.front().id);
    requests_.pop_front();
  }
  find_next_request();
}

bool SendQueue::on_timeout() {
  const bool may_retry = requester_.on_timeout();
  find_next_request();
  return may_retry;
}

std::vector<RequestId> SendQueue::unfinished() const {
  std::vector<RequestId> ids;
  ids.reserve(requests_.size());
  for (const Request& request : requests_) ids.push_back(request.id);
  return ids;
}

void SendQueue::find_next_request() {
  const auto is_sent = [&](const Request& request) {
    return request.end_packet <= requester_.next();
  };
  sending_ = static_cast<std::size_t>(
      std::partition_point(requests_.begin(), requests_.end(), is_sent) - requests_.begin());
}

}  // namespace weft
