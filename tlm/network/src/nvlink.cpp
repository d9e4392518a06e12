#include <algorithm>
#include <cmath>

#include <weft/network/nvlink.hpp>

namespace weft {
namespace {

const Resource kNvlinkReduction{
    Resource::Kind::kCapacity,
    "NVLink, mostly for NVLS, busy {} (see server.nvlink.reduction_rate)", 31};

enum NvlinkEvent : std::uint8_t {
  kHeadArrives,
  kDeparts,
  kLands,
  kHeadLeavesChassis,
  kHeadEntersChassis
};

/// Occupies a link, and returns when that starts. No run goes past kLatestTime, so the time is
/// capped there and cannot overflow.
Picoseconds occupy(SerialResource& link, Picoseconds now, Picoseconds duration_ps) {
  const Picoseconds start_ps = std::max(now, link.free_ps);
  return link.book(start_ps, std::min(duration_ps, kLatestTime - start_ps));
}

}  // namespace

const Resource kNvlinkRate{Resource::Kind::kCapacity, "NVLink, busy {} (see server.nvlink.rate)",
                           30};
const Resource kNvlinkTaper{
    Resource::Kind::kCapacity,
    "the NVLinks between its chassis and the others, busy {} (see server.nvlink.taper)", 32};

Nvlink::Nvlink(const NetworkContext& context, PartitionId partition, Scheduler& scheduler,
               NetworkObserver& observer)
    : scheduler_(scheduler),
      actor_(scheduler_.add(*this, EventPhase::kNvlink)),
      servers_(context.plan.topology.servers),
      partition_map_(context.partition_map),
      observer_(observer),
      out_(servers_.gpus > 1 ? partition_map_.hosts_in(partition).size() : 0),
      in_(out_.size()),
      chassis_out_(servers_.chassis_gpus ? out_.size() / *servers_.chassis_gpus : 0),
      chassis_in_(chassis_out_.size()),
      leg_ps_(out_.size()) {}

void Nvlink::post(const Message& message) {
  const Slot slot = copies_.add({message, next_order_++});
  const std::size_t place = partition_map_.place_of(message.source);
  const Picoseconds duration_ps = duration_of(message);
  const Picoseconds start_ps = message.leg == NvlinkLeg::kFromSwitch
                                   ? scheduler_.now()
                                   : occupy(out_[place], scheduler_.now(), duration_ps);
  if (message.leg == NvlinkLeg::kToSwitch) {
    leg_ps_[place] += duration_ps;
    scheduler_.schedule({start_ps + duration_ps + latency_of(message), actor_, 0, kLands, slot});
  } else {
    scheduler_.schedule({start_ps + latency_of(message), actor_, 0,
                         servers_.leaves_chassis(message) ? kHeadLeavesChassis : kHeadArrives,
                         slot});
  }
  if (message.leg == NvlinkLeg::kGpuToGpu)
    scheduler_.schedule({start_ps + duration_ps, actor_, 0, kDeparts, slot});
}

void Nvlink::report(const BlockReport& report) const {
  report.add(kNvlinkBytesCounter, bytes_carried());
}

void Nvlink::report_host(HostId host, const BlockReport& report) const {
  if (out_.empty()) return;
  const std::size_t place = partition_map_.place_of(host);
  report.offer(2 * leg_ps_[place] > out_[place].busy_ps ? kNvlinkReduction : kNvlinkRate,
               std::max(out_[place].busy_ps, in_[place].busy_ps));
  if (!servers_.chassis_gpus) return;
  report.offer(kNvlinkTaper, std::max(chassis_out_[chassis_of(host)].busy_ps,
                                      chassis_in_[chassis_of(host)].busy_ps));
}

/// Slots are reused in no useful order. So the events of an instant are sorted by server, and then
/// by the order of posting.
void Nvlink::on_events(Picoseconds now, const std::vector<Event>& events) {
  const auto place_of = [&](const Event& event) {
    const Copy& copy = copies_[event.argument()];
    return std::pair(copy.message.source / servers_.gpus, copy.order);
  };
  std::vector<Event> ordered = events;
  std::stable_sort(ordered.begin(), ordered.end(),
                   [&](const Event& a, const Event& b) { return place_of(a) < place_of(b); });
  for (const Event& event : ordered) advance(now, event);
}

void Nvlink::advance(Picoseconds now, const Event& event) {
  const Slot slot = event.argument();
  const Message message = copies_[slot].message;
  const auto cross = [&](SerialResource& links, NvlinkEvent next) {
    const double share = servers_.taper / *servers_.chassis_gpus;
    const Picoseconds duration_ps = std::llround(static_cast<double>(duration_of(message)) * share);
    scheduler_.schedule({occupy(links, now, duration_ps), actor_, 0, next, slot});
  };
  switch (event.kind()) {
    case kHeadLeavesChassis:
      return cross(chassis_out_[chassis_of(message.source)], kHeadEntersChassis);
    case kHeadEntersChassis:
      return cross(chassis_in_[chassis_of(message.destination)], kHeadArrives);
    case kHeadArrives: {
      const Picoseconds start_ps =
          occupy(in_[partition_map_.place_of(message.destination)], now, duration_of(message));
      return scheduler_.schedule({start_ps + duration_of(message), actor_, 0, kLands, slot});
    }
    case kDeparts:
      return observer_.on_sent(message, now);
    default:
      copies_[slot].message.payload.reset();
      copies_.remove(slot);
      if (message.leg != NvlinkLeg::kFromSwitch) bytes_carried_ += message.bytes;
      if (message.payload) message.payload->landed = std::move(message.payload->sent);
      observer_.on_received(message, now);
  }
}

std::size_t Nvlink::chassis_of(HostId host) const {
  return partition_map_.place_of(host) / *servers_.chassis_gpus;
}

}  // namespace weft
