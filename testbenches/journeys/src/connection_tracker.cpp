#include "connection_tracker.hpp"

#include <algorithm>

namespace weft {

bool ConnectionTracker::on_start(const Flow& flow) {
  const Message& message = flow.message;
  Ends& ends = connections_[flow.near_end().key()];
  ends.far_end = flow.far_end();
  Item request{
      {Occupant::Kind::kFlow, 0, message.group, message.source, message.destination, flow.id}};
  request.is_reliable = message.transport == ServiceType::kReliable;
  if (is_multicast(message.destination)) request.multicast_bytes = message.bytes;
  Item response = request;
  const bool is_followed = follows_ && follows_(flow) && !is_multicast(message.destination);
  if (is_followed) {
    FollowedFlow& followed = flows_.emplace(flow.id, FollowedFlow{flow}).first->second;
    ends.followed.push_back(unappended_[flow.request] = &followed);
    note_append();
    for (End* end : {&ends.near, &ends.far}) {
      if (!end->changes)
        end->changes = std::make_shared<std::vector<SenderChange>>(1, end->last_change);
    }
    (request.sending = &followed.requests)->changes = ends.near.changes;
    (response.sending = &followed.responses)->changes = ends.far.changes;
  }
  ends.near.items.push_back(request);
  if (message.operation == Operation::kRead) ends.far.items.push_back(response);
  return is_followed;
}

bool ConnectionTracker::on_finish(const Flow& flow) {
  const auto followed = flows_.find(flow.id);
  if (followed != flows_.end()) followed->second.flow = flow;
  if (const auto entry = connections_.find(flow.near_end().key()); entry != connections_.end()) {
    Ends& ends = entry->second;
    auto& open = ends.followed;
    open.erase(std::remove_if(open.begin(), open.end(),
                              [&](const FollowedFlow* each) { return each->flow.id == flow.id; }),
               open.end());
    for (End* end : {&ends.near, &ends.far}) {
      end->finish(flow.id);
      if (open.empty()) end->changes.reset();
    }
  }
  return followed != flows_.end();
}

void ConnectionTracker::note_append() {
  if (last_append_.second == kNever) return;
  if (const auto entry = unappended_.extract(last_append_.first))
    entry.mapped()->appended_ps = last_append_.second;
}

ConnectionTracker::Attribution ConnectionTracker::on_made(const Connection& end,
                                                          const PacketHeaders& packet,
                                                          bool is_repeat,
                                                          const Sending::Sample& sample) {
  bool is_near = false;
  Ends* ends = find(end, is_near);
  if (ends == nullptr) return {};
  End& maker = is_near ? ends->near : ends->far;
  maker.latest_index = unwrap_sequence(packet.sequence, maker.latest_index);
  const bool continues_multicast =
      maker.begun > 0 &&
      maker.items[maker.begun - 1].delivered_bytes < maker.items[maker.begun - 1].multicast_bytes;
  if (!is_repeat && packet.starts_message && !continues_multicast &&
      maker.begun < maker.items.size())
    maker.items[maker.begun++].first_index = maker.latest_index;
  Item* item = ends->item_with(packet.sequence, is_near);
  if (item == nullptr) return {};
  if (!item->is_reliable) item->delivered_bytes += packet.payload_bytes;
  Occupant owner = item->owner;
  if (is_repeat) owner.kind = Occupant::Kind::kRepeat;
  if (item->sending == nullptr || is_full()) return {owner};
  if (!item->first_made_index) item->first_made_index = maker.latest_index;
  const std::int64_t number = maker.latest_index - *item->first_made_index;
  item->sending->samples.emplace_back(sample).packet = number;
  ++values_;
  if (!keeps_all() && !keeps_(number)) return {owner};
  Journey& journey = journeys_.emplace_back(Journey{packet, {}, is_repeat, number});
  item->sending->packets.push_back(&journey);
  return {owner, &journey};
}

void ConnectionTracker::on_change(const Connection& end, const SenderChange& change) {
  bool is_near = false;
  Ends* ends = find(end, is_near);
  if (ends == nullptr) return;
  End& changed = is_near ? ends->near : ends->far;
  changed.last_change = change;
  if (changed.changes && keeps_all() && !is_full()) changed.changes->push_back(change);
}

void ConnectionTracker::on_accepted(const Connection& end, const PacketHeaders& packet) {
  bool is_near = false;
  Ends* ends = find(end, is_near);
  Item* item = ends != nullptr ? ends->item_with(packet.sequence, !is_near) : nullptr;
  if (item != nullptr && item->is_reliable) item->delivered_bytes += packet.payload_bytes;
}

void ConnectionTracker::on_round_trip(const Connection& end, std::uint32_t sequence,
                                      const Sending::RoundTrip& round_trip) {
  bool is_near = false;
  Ends* ends = find(end, is_near);
  const Item* item =
      ends != nullptr && !ends->followed.empty() ? ends->item_with(sequence, is_near) : nullptr;
  if (item == nullptr || item->sending == nullptr || is_full()) return;
  item->sending->round_trips.push_back(round_trip);
  ++values_;
}

ConnectionTracker::Attribution ConnectionTracker::attribute_stray(const PacketHeaders& packet) {
  const bool is_answer = !traits_of(packet.opcode).is_for_host;
  Attribution attribution{{is_answer ? Occupant::Kind::kAnswer : Occupant::Kind::kOtherData}};
  const auto entry = connections_.find(receiver_key(packet));
  if (entry == connections_.end() || entry->second.followed.empty() || !keeps_all() || is_full())
    return attribution;
  attribution.journey = &journeys_.emplace_back(Journey{packet});
  FollowedFlow& oldest = *entry->second.followed.front();
  (is_answer ? oldest.answers : oldest.responses.packets).push_back(attribution.journey);
  return attribution;
}

Bytes ConnectionTracker::delivered_bytes(const Flow& flow) const {
  const auto entry = connections_.find(flow.near_end().key());
  if (entry == connections_.end()) return 0;
  const End& end =
      flow.message.operation == Operation::kRead ? entry->second.far : entry->second.near;
  const std::size_t place = end.place_of(flow.id);
  return place < end.items.size() ? end.items[place].delivered_bytes : Bytes{0};
}

ConnectionTracker::Ends* ConnectionTracker::find(const Connection& end, bool& is_near) {
  const std::uint64_t own = QueuePairEnd{end.host, end.number}.key();
  auto entry = connections_.find(own);
  is_near = entry != connections_.end();
  if (is_near) return &entry->second;
  entry = connections_.find(QueuePairEnd{end.peer_host, end.peer_number}.key());
  return entry != connections_.end() && entry->second.far_end.key() == own ? &entry->second
                                                                           : nullptr;
}

/// Finds the flow of a packet. Responses that do not start a message of their own have their
/// requests' sequence numbers.
ConnectionTracker::Item* ConnectionTracker::Ends::item_with(std::uint32_t sequence,
                                                            bool is_from_near) {
  if (!is_from_near && far.begun > 0) return far.item_with(sequence);
  Item* request = near.item_with(sequence);
  if (is_from_near || request == nullptr) return request;
  const std::size_t place = far.place_of(request->owner.flow);
  return place < far.items.size() ? &far.items[place] : nullptr;
}

ConnectionTracker::Item* ConnectionTracker::End::item_with(std::uint32_t sequence) {
  const auto after = std::upper_bound(
      items.begin(), items.begin() + static_cast<std::ptrdiff_t>(begun),
      unwrap_sequence(sequence, latest_index),
      [](std::int64_t index, const Item& item) { return index < item.first_index; });
  return after == items.begin() ? nullptr : &*std::prev(after);
}

/// Returns the index of a flow's item, or the number of items if the flow has none.
std::size_t ConnectionTracker::End::place_of(FlowId flow) const {
  const auto found =
      std::lower_bound(items.begin(), items.end(), flow,
                       [](const Item& item, FlowId id) { return item.owner.flow < id; });
  return found != items.end() && found->owner.flow == flow ? found - items.begin() : items.size();
}

void ConnectionTracker::End::finish(FlowId flow) {
  if (const std::size_t place = place_of(flow); place < items.size())
    items[place].has_finished = true;
  for (; !items.empty() && items.front().has_finished; begun -= begun > 0 ? 1 : 0)
    items.pop_front();
}

}  // namespace weft
