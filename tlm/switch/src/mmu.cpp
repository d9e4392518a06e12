#include <set>

#include <weft/switch/mmu.hpp>

namespace weft {
namespace {

/// Subtracts as much as possible from both `held` and `wanted`, and returns that amount.
Cells take(Cells& held, Cells& wanted) {
  const Cells taken = std::min(held, wanted);
  held -= taken;
  wanted -= taken;
  return taken;
}

}  // namespace

Mmu::Mmu(const BufferPartition& partition, std::size_t slice)
    : ports_(partition.port_count()),
      accounts_(ports_ * kEthernetPriorities),
      ingress_pool_(partition.ingress_pool),
      egress_pool_(partition.egress_pool),
      profiles_(partition.profiles) {
  const BufferPartition::Slice& own = partition.slices[slice];
  free_ = own.pools;
  descriptors_ = own.descriptors;
  shared_descriptors_ = own.descriptors - own.descriptors_set_aside;
  has_second_count_ = descriptors_ != kUnlimited ||
                      std::any_of(egress_pool_.begin(), egress_pool_.end(), [](std::uint8_t pool) {
                        return pool != BufferPartition::kNoPool;
                      });
  free_headroom_ = own.headroom;
  port_reserved_ = own.port_reserved;
  if (own.port_reserves + own.queue_reserves > 0) in_reserves_.resize(ports_);
  for (PortId port = 0; port < port_count(); ++port) {
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority) {
      account(port, priority).profile = &profiles_[partition.profile_of[port][priority]];
      account(port, priority).is_lossless = profile(port, priority).is_lossless;
    }
  }
}

Cells Mmu::free_shared() const {
  Cells free = 0;
  for (const std::uint8_t pool : std::set(ingress_pool_.begin(), ingress_pool_.end()))
    free += free_[pool];
  return free;
}

bool Mmu::has_room(const AdmissionRequest& request) const {
  const Cells shared = shared_cells_of(request);
  return !lacks_egress_room(request) && shared <= free_shared(request.priority) &&
         packets_ < (shared > 0 ? shared_descriptors_ : descriptors_);
}

Mmu::Outcome Mmu::admit(const AdmissionRequest& request, const Admission& answer) {
  if (answer.action == Admission::Action::kPause) return admit_to_headroom(request);
  if (answer.action != Admission::Action::kAccept) return {answer.cause};
  return has_second_count_ ? admit_with_second_count(request) : admit_to_pool(request);
}

Mmu::Outcome Mmu::admit_with_second_count(AdmissionRequest request) {
  if (has_room(request)) return admit_to_pool(request);
  if (lacks_egress_room(request) || !lacks_descriptors()) return {DropCause::kPoolFull};
  return usage(request.ingress, request.priority).is_lossless ? admit_to_headroom(request)
                                                              : Outcome{DropCause::kDescriptors};
}

Mmu::Outcome Mmu::admit_to_pool(const AdmissionRequest& request) {
  const Cells shared = shared_cells_of(request);
  Cells& free = free_[ingress_pool_[request.priority]];
  if (shared > free) return {DropCause::kPoolFull};
  Usage& held = account(request.ingress, request.priority);
  held.reserved += request.cells - shared;
  held.shared += shared;
  free -= shared;
  count_for_queue(request, 1);
  return {};
}

Mmu::Outcome Mmu::admit_to_headroom(AdmissionRequest request) {
  Usage& held = account(request.ingress, request.priority);
  if (!held.is_lossless) return {DropCause::kIngressThreshold};
  Outcome outcome;
  if (held.headroom + request.cells > profile(request.ingress, request.priority).headroom ||
      request.cells > free_headroom_) {
    outcome.drop = DropCause::kHeadroomFull;
  } else if (lacks_egress_room(request)) {
    outcome.drop = DropCause::kPoolFull;
  } else if (packets_ == descriptors_) {
    outcome.drop = DropCause::kDescriptors;
  } else {
    held.headroom += request.cells;
    free_headroom_ -= request.cells;
    peak_headroom_ = std::max(peak_headroom_, held.headroom);
    count_for_queue(request, 1);
  }
  // Only the release of a packet can resume an ingress, so an empty ingress must not be paused.
  const bool holds_cells = held.reserved + held.shared + held.headroom > 0;
  outcome.starts_pause = holds_cells && !held.is_paused;
  held.is_paused = holds_cells;
  return outcome;
}

void Mmu::count_for_queue(const AdmissionRequest& request, int packets) {
  account(request.egress, request.egress_priority).bound += packets * request.cells;
  if (!has_second_count_) return;
  packets_ += packets;
  free_[egress_pool_[request.egress_priority]] -= packets * request.cells;
}

Mmu::Usage& Mmu::free_cells(const AdmissionRequest& request) {
  count_for_queue(request, -1);
  Usage& held = account(request.ingress, request.priority);
  Cells cells = request.cells;
  if (held.headroom > 0) free_headroom_ += take(held.headroom, cells);
  free_[ingress_pool_[request.priority]] += take(held.shared, cells);
  held.reserved -= cells;
  return held;
}

Cells& Mmu::held_in(EgressReserve reserve, const AdmissionRequest& request) {
  auto& of_port = in_reserves_[request.egress];
  return reserve == EgressReserve::kPort ? of_port.back() : of_port[request.egress_priority];
}

bool Mmu::admit_to(EgressReserve reserve, const AdmissionRequest& request) {
  if (in_reserves_.empty() || packets_ == descriptors_) return false;
  Cells room = profile(request.egress, request.egress_priority).queue_reserved;
  if (reserve == EgressReserve::kPort) {
    room = port_reserved_;
    for (Lane priority = 0; priority < kEthernetPriorities; ++priority)
      room -= bound_for(request.egress, priority);
  }
  Cells& held = held_in(reserve, request);
  if (held + request.cells > room) return false;
  held += request.cells;
  ++packets_;
  return true;
}

void Mmu::release_from(EgressReserve reserve, const AdmissionRequest& request) {
  held_in(reserve, request) -= request.cells;
  --packets_;
}

bool Mmu::is_empty() const {
  return packets_ == 0 && std::all_of(accounts_.begin(), accounts_.end(), [](const Account& held) {
           return held.reserved == 0 && held.shared == 0 && held.headroom == 0 && held.bound == 0;
         });
}

}  // namespace weft
