#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/switch/buffer_partition.hpp>
#include <weft/switch/buffer_policy.hpp>

namespace weft {

class Switch;

/// The accounts of an Ethernet switch's cell pool. It carries out what a BufferPolicy decides, and
/// never gives a cell that it lacks.
///
/// A packet is charged to its ingress port and priority: to the reserved cells and then the shared
/// pool, or else to headroom. Cells are freed in the opposite order, so headroom is empty before a
/// resume.
class Mmu {
 public:
  /// What one ingress port and priority holds.
  struct Usage {
    Cells reserved = 0;
    Cells shared = 0;
    Cells headroom = 0;
    bool is_paused = false;
    bool is_lossless = false;  ///< it has a reserve and headroom, and its link can be paused
  };

  struct Outcome {
    std::optional<DropCause> drop{};
    bool starts_pause = false;
  };

  explicit Mmu(const BufferPartition& partition);

  PortId port_count() const { return static_cast<PortId>(ports_); }
  const Usage& usage(PortId ingress, Lane priority) const { return account(ingress, priority); }
  /// All that has been admitted for an output queue and has not left, even if it is still in the
  /// pipeline.
  Cells bound_for(PortId egress, Lane priority) const { return account(egress, priority).bound; }
  Cells free_shared() const { return free_shared_; }
  /// What a packet needs of the shared pool, once its ingress's reserve is used up.
  Cells shared_cells_of(const AdmissionRequest& request) const {
    const Usage& held = usage(request.ingress, request.priority);
    return held.is_lossless ? std::max<Cells>(0, request.cells - (reserved_each_ - held.reserved))
                            : request.cells;
  }
  /// Of the fullest port and priority.
  Cells peak_headroom() const { return peak_headroom_; }
  bool is_empty() const;

  /// Takes the cells for a packet, if the answer is to accept or to pause and there is room.
  Outcome admit(const AdmissionRequest& request, const Admission& answer);
  /// Frees them, and asks the policy whether a paused ingress is to resume. Returns true if it is.
  template <class Policy>
  bool release(const AdmissionRequest& request, Policy& policy, Picoseconds now) {
    Usage& held = free_cells(request);
    policy.on_release(request, now);
    if (!held.is_paused || held.headroom > 0) return false;
    held.is_paused = held.shared > 0 && !policy.may_resume(request);
    return !held.is_paused;
  }

 private:
  friend struct Prefetcher<Switch>;

  /// One port and priority, as an ingress and as an egress.
  struct Account : Usage {
    Cells bound = 0;
  };

  const Account& account(PortId port, Lane priority) const {
    return accounts_[priority * ports_ + port];
  }
  Account& account(PortId port, Lane priority) { return accounts_[priority * ports_ + port]; }
  [[gnu::noinline]] Outcome admit_to_headroom(AdmissionRequest request);
  Usage& free_cells(const AdmissionRequest& request);

  std::size_t ports_;
  Cells free_shared_;
  Cells reserved_each_;
  std::vector<Account> accounts_;
  std::vector<Cells> port_headroom_;
  Cells free_headroom_;
  Cells peak_headroom_ = 0;
};

}  // namespace weft
