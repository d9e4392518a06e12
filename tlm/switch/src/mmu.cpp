#include <algorithm>
#include <cmath>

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

Threshold::Threshold(const ThresholdConfig& config, Bytes cell_bytes)
    : alpha_(std::llround(config.alpha.value_or(0) * 65'536)),
      limit_(config.limit_bytes ? *config.limit_bytes / cell_bytes
                                : std::numeric_limits<Cells>::max()) {}

Mmu::Mmu(const BufferConfig& config, const BufferPartition& ledger, LaneMask lossless, PortId ports)
    : ports_(ports),
      lossless_(lossless),
      free_shared_(ledger.shared),
      reserved_each_(config.cells_in(config.reserved_bytes)),
      xon_offset_(config.cells_in(config.xon_offset_bytes)),
      ingress_threshold_(config.ingress, config.cell_bytes),
      lossless_egress_threshold_(config.lossless_egress, config.cell_bytes),
      lossy_egress_threshold_(config.lossy_egress, config.cell_bytes),
      accounts_(ports_ * kEthernetPriorities),
      port_headroom_(ledger.port_headroom),
      free_headroom_(ledger.headroom) {}

// A stand-in is given copies of claims, so that the originals can stay in registers.

Mmu::Admission Mmu::admit(const AdmissionRequest& request) {
  if (stand_in_ != nullptr) return stand_in_->admit(AdmissionRequest(request));
  const bool is_lossless = has_lane(lossless_, request.priority);
  Account& ingress = account(request.ingress, request.priority);
  Account& egress = account(request.egress, request.egress_priority);
  const Threshold& egress_threshold =
      is_lossless ? lossless_egress_threshold_ : lossy_egress_threshold_;
  if (egress.queued + request.cells > egress_threshold.at(free_shared_)) {
    return {DropCause::kEgressThreshold};
  }

  const Cells reserved =
      is_lossless ? std::min(request.cells, reserved_each_ - ingress.reserved) : 0;
  const Cells shared = request.cells - reserved;
  const bool is_over = shared > 0 && ingress.shared + shared > ingress_threshold_.at(free_shared_);
  if (!ingress.is_paused && !is_over && shared <= free_shared_) {
    ingress.reserved += reserved;
    ingress.shared += shared;
    free_shared_ -= shared;
    egress.queued += request.cells;
    return {};
  }
  if (!is_lossless) return {is_over ? DropCause::kIngressThreshold : DropCause::kPoolFull};

  const Admission admission = admit_to_headroom(request, ingress);
  if (!admission.drop) egress.queued += request.cells;
  return admission;
}

Mmu::Admission Mmu::admit_to_headroom(AdmissionRequest request, Account& ingress) {
  Admission admission;
  if (ingress.headroom + request.cells <= port_headroom_[request.ingress] &&
      request.cells <= free_headroom_) {
    ingress.headroom += request.cells;
    free_headroom_ -= request.cells;
    peak_headroom_ = std::max(peak_headroom_, ingress.headroom);
  } else {
    admission.drop = DropCause::kHeadroomFull;
  }
  // Only a release resumes, so an ingress that holds nothing must not pause.
  const bool holds_cells = ingress.reserved + ingress.shared + ingress.headroom > 0;
  admission.starts_pause = holds_cells && !ingress.is_paused;
  ingress.is_paused = holds_cells;
  return admission;
}

bool Mmu::release(const AdmissionRequest& request) {
  if (stand_in_ != nullptr) return stand_in_->release(AdmissionRequest(request));
  account(request.egress, request.egress_priority).queued -= request.cells;
  Account& ingress = account(request.ingress, request.priority);
  Cells cells = request.cells;
  free_headroom_ += take(ingress.headroom, cells);
  free_shared_ += take(ingress.shared, cells);
  ingress.reserved -= cells;

  if (!ingress.is_paused || ingress.headroom > 0) return false;
  // A full pool pauses as a threshold does, so it too must have room again.
  ingress.is_paused =
      ingress.shared > 0 && (ingress.shared + xon_offset_ > ingress_threshold_.at(free_shared_) ||
                             xon_offset_ > free_shared_);
  return !ingress.is_paused;
}

Mmu::Usage Mmu::usage(PortId ingress, Lane priority) const {
  if (stand_in_ != nullptr) return stand_in_->accounts().usage(ingress, priority);
  const Account& held = accounts_[priority * ports_ + ingress];
  return {held.reserved, held.shared, held.headroom, held.is_paused};
}

bool Mmu::is_empty() const {
  if (stand_in_ != nullptr) return stand_in_->is_empty();
  return std::all_of(accounts_.begin(), accounts_.end(), [](const Account& held) {
    return held.reserved == 0 && held.shared == 0 && held.headroom == 0 && held.queued == 0;
  });
}

}  // namespace weft
