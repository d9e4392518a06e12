#include <weft/switch/mmu.hpp>

namespace weft {
namespace {

/// Moves as much of `wanted` as `held` has, and returns how much that was.
Cells take(Cells& held, Cells& wanted) {
  const Cells taken = std::min(held, wanted);
  held -= taken;
  wanted -= taken;
  return taken;
}

}  // namespace

Mmu::Mmu(const BufferPartition& partition)
    : ports_(partition.pausable_lanes.size()),
      free_shared_(partition.shared),
      reserved_each_(partition.reserved_each),
      accounts_(ports_ * kEthernetPriorities),
      port_headroom_(partition.port_headroom),
      free_headroom_(partition.headroom) {
  for (PortId port = 0; port < port_count(); ++port) {
    for (LaneMask rest = partition.pausable_lanes[port]; rest != 0; rest = without_lowest(rest))
      account(port, lowest_lane(rest)).is_lossless = true;
  }
}

Mmu::Outcome Mmu::admit(const AdmissionRequest& request, const Admission& answer) {
  if (answer.action == Admission::Action::kPause) return admit_to_headroom(request);
  if (answer.action != Admission::Action::kAccept) return {answer.cause};
  const Cells shared = shared_cells_of(request);
  if (shared > free_shared_) return {DropCause::kPoolFull};
  Usage& held = account(request.ingress, request.priority);
  held.reserved += request.cells - shared;
  held.shared += shared;
  free_shared_ -= shared;
  account(request.egress, request.egress_priority).bound += request.cells;
  return {};
}

Mmu::Outcome Mmu::admit_to_headroom(AdmissionRequest request) {
  Usage& held = account(request.ingress, request.priority);
  if (!held.is_lossless) return {DropCause::kIngressThreshold};
  Outcome outcome;
  if (held.headroom + request.cells <= port_headroom_[request.ingress] &&
      request.cells <= free_headroom_) {
    held.headroom += request.cells;
    free_headroom_ -= request.cells;
    peak_headroom_ = std::max(peak_headroom_, held.headroom);
    account(request.egress, request.egress_priority).bound += request.cells;
  } else {
    outcome.drop = DropCause::kHeadroomFull;
  }
  // Only a release resumes, so an ingress that holds nothing must not pause.
  const bool holds_cells = held.reserved + held.shared + held.headroom > 0;
  outcome.starts_pause = holds_cells && !held.is_paused;
  held.is_paused = holds_cells;
  return outcome;
}

Mmu::Usage& Mmu::free_cells(const AdmissionRequest& request) {
  account(request.egress, request.egress_priority).bound -= request.cells;
  Usage& held = account(request.ingress, request.priority);
  Cells cells = request.cells;
  free_headroom_ += take(held.headroom, cells);
  free_shared_ += take(held.shared, cells);
  held.reserved -= cells;
  return held;
}

bool Mmu::is_empty() const {
  return std::all_of(accounts_.begin(), accounts_.end(), [](const Account& held) {
    return held.reserved == 0 && held.shared == 0 && held.headroom == 0 && held.bound == 0;
  });
}

}  // namespace weft
