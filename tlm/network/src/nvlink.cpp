#include <algorithm>

#include <weft/network/nvlink.hpp>

namespace weft {
namespace {

const Resource kNvlinkRate{Resource::Kind::kCapacity, "NVLink, busy {} (see server.nvlink.rate)",
                           30};

enum NvlinkEvent : std::uint8_t { kHeadArrives, kDeparts, kLands };

/// No run goes past the latest time, so bookings stop there and never overflow.
Picoseconds book(SerialResource& link, Picoseconds now, Picoseconds duration_ps) {
  const Picoseconds start_ps = std::max(now, link.free_ps);
  return link.book(start_ps, std::min(duration_ps, kLatestTime - start_ps));
}

}  // namespace

Nvlink::Nvlink(const NetworkContext& context, PartitionId partition)
    : scheduler_(context.partitions.scheduler(partition)),
      actor_(scheduler_.add(*this, EventPhase::kNvlink)),
      servers_(context.plan.topology.servers),
      partition_map_(context.partition_map),
      observer_(*context.observers[partition]),
      out_(servers_.gpus > 1 ? partition_map_.hosts_in(partition).size() : 0),
      in_(out_.size()) {}

void Nvlink::post(const Message& message) {
  const Slot slot = copies_.add({message, next_order_++});
  const Picoseconds start_ps =
      book(out_[partition_map_.place_of(message.source)], scheduler_.now(), duration_of(message));
  scheduler_.schedule({start_ps + servers_.nvlink_latency_ps, actor_, 0, kHeadArrives, slot});
  scheduler_.schedule({start_ps + duration_of(message), actor_, 0, kDeparts, slot});
}

void Nvlink::report(const BlockReport& report) const {
  report.add(kNvlinkBytesCounter, bytes_carried_);
}

void Nvlink::report_host(HostId host, const BlockReport& report) const {
  if (out_.empty()) return;
  const std::size_t place = partition_map_.place_of(host);
  report.offer(kNvlinkRate, std::max(out_[place].busy_ps, in_[place].busy_ps));
}

/// Slots are reused in no useful order, so an instant's events are put in that of servers, and
/// then of posting.
void Nvlink::on_events(Picoseconds now, const std::vector<Event>& events) {
  const auto place_of = [&](const Event& event) {
    const Copy& copy = copies_[event.argument()];
    return std::pair(copy.message.source / servers_.gpus, copy.order);
  };
  std::vector<Event> ordered = events;
  std::stable_sort(ordered.begin(), ordered.end(),
                   [&](const Event& a, const Event& b) { return place_of(a) < place_of(b); });
  for (const Event& event : ordered) {
    const Message message = copies_[event.argument()].message;
    if (event.kind() == kHeadArrives) {
      const Picoseconds start_ps =
          book(in_[partition_map_.place_of(message.destination)], now, duration_of(message));
      scheduler_.schedule({start_ps + duration_of(message), actor_, 0, kLands, event.argument()});
    } else if (event.kind() == kDeparts) {
      observer_.on_sent(message, now);
    } else {
      copies_[event.argument()].message.payload.reset();
      copies_.remove(event.argument());
      bytes_carried_ += message.bytes;
      if (message.payload) message.payload->landed = std::move(message.payload->sent);
      observer_.on_received(message, now);
    }
  }
}

Picoseconds Nvlink::duration_of(const Message& message) const {
  if (ratio(8 * message.bytes, servers_.nvlink_rate) > ratio(kLatestTime, kSecond))
    return kLatestTime;
  return std::max<Picoseconds>(1, time_to_send(message.bytes, servers_.nvlink_rate));
}

}  // namespace weft
