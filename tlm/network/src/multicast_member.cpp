#include <weft/network/multicast_member.hpp>

namespace weft {
namespace {

const Counter kMulticastReceived(
    "multicast.received", "Multicast messages that arrived whole, counted once for each member.");
const Counter kMulticastMissed(
    "multicast.missed",
    "Multicast messages that did not arrive whole, counted once for each member. The member had "
    "lost a datagram, or still awaited one when the run ended.");

}  // namespace

MulticastMember::MulticastMember(HostAdapter& adapter, Bytes mtu_bytes, NetworkObserver& observer)
    : mtu_bytes_(mtu_bytes), observer_(observer) {
  QueuePairOptions options{ServiceType::kDatagram, 0, this, &memory_};
  options.entropy = 0;
  options.number = kMulticastQueuePair;
  options.is_multicast = true;
  adapter.open(options);
}

void MulticastMember::on_notice(FlowNotice& notice) {
  Message& message = notice.message;
  if (message.payload)
    message.payload = std::make_shared<MessageData>(MessageData{message.payload->sent});
  if (message.verifies) memory_.expect(notice.request, std::move(notice.layout), message.payload);
  const auto datagrams = static_cast<std::size_t>(divide_up(message.bytes, mtu_bytes_));
  awaited_.emplace(notice.request, Awaited{message, datagrams});
}

/// While a multicast tree changes, a datagram may arrive twice, or come back to its sender. Such
/// datagrams are ignored.
void MulticastMember::on_completion(const Completion& completion, Picoseconds now) {
  auto entry = awaited_.upper_bound(completion.id);
  if (entry == awaited_.begin() || completion.status != Completion::Status::kSuccess) return;
  auto& [first, awaited] = *--entry;
  const RequestId place = completion.id - first;
  if (place >= awaited.datagrams) return;
  if (place >= awaited.has_datagram.size()) awaited.has_datagram.resize(place + 1);
  if (awaited.has_datagram[place]) return;
  awaited.has_datagram[place] = true;
  if (++awaited.arrived < awaited.datagrams) return;

  ++received_;
  const Message message = std::move(awaited.message);
  if (message.verifies) memory_.check(first);
  awaited_.erase(entry);
  if (message.tells_receiver) observer_.on_received(message, now);
}

void MulticastMember::add_to(NetworkSnapshot& snapshot) const {
  snapshot.measurements.add(kMulticastReceived, received_);
  snapshot.measurements.add(kMulticastMissed, static_cast<std::int64_t>(awaited_.size()));
  snapshot.checked_bytes += memory_.checked_bytes();
  snapshot.wrong_bytes += memory_.wrong_bytes();
}

}  // namespace weft
