#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/link/descriptor.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {

class Switch;

/// The memory management unit (MMU), which keeps the accounts of one slice of an Ethernet switch's
/// memory.
///
/// It carries out the decisions of a BufferPolicy, but never allocates a cell or a descriptor that
/// the slice does not have.
///
/// A packet is charged to its ingress port and priority. It uses the reserved cells and then that
/// priority's pool, or else it uses headroom. Cells are freed in the opposite order, so the
/// headroom is empty before the port resumes. A packet in an egress reserve is charged to no other
/// account.
class Mmu {
 public:
  /// The cells that one ingress port and priority holds, and its pause state.
  struct Usage {
    Cells reserved = 0;
    Cells shared = 0;
    Cells headroom = 0;
    bool is_paused = false;
    bool is_lossless = false;  ///< The priority has headroom here, and the link can be paused.
  };

  /// The result of an admission: the cause of the drop, if any, and whether a pause starts.
  struct Outcome {
    std::optional<DropCause> drop{};
    bool starts_pause = false;
  };

  /// Makes the empty accounts of one slice of the memory.
  explicit Mmu(const BufferPartition& partition, std::size_t slice = 0);
  Mmu(Mmu&&) = default;

  PortId port_count() const { return static_cast<PortId>(ports_); }
  /// Returns the reserves, thresholds and headroom of a port and priority.
  const BufferProfile& profile(PortId port, Lane priority) const {
    return *account(port, priority).profile;
  }
  const Usage& usage(PortId ingress, Lane priority) const { return account(ingress, priority); }
  /// Returns the cells that have been admitted for an output queue and have not been freed. This
  /// includes packets that are still in the pipeline.
  Cells bound_for(PortId egress, Lane priority) const { return account(egress, priority).bound; }

  /// Returns the index of a priority's ingress pool. Priorities with one index share memory.
  std::size_t pool_of(Lane priority) const { return ingress_pool_[priority]; }
  /// Returns the free cells of a priority's ingress pool.
  Cells free_shared(Lane priority) const { return free_[ingress_pool_[priority]]; }
  /// Returns the free cells of all the ingress pools together.
  Cells free_shared() const;
  /// Returns the free cells from which an output queue's dynamic threshold is computed.
  Cells free_for_queue(Lane egress_priority, Lane priority, bool is_lossless) const {
    if (!has_second_count_) return free_shared(priority);
    return BufferPartition::free_for_queue(free_shared(priority),
                                           free_[egress_pool_[egress_priority]], is_lossless);
  }
  /// Returns the cells that a packet needs from its pool, after it has used up its ingress reserve.
  Cells shared_cells_of(const AdmissionRequest& request) const {
    const Account& held = account(request.ingress, request.priority);
    const Cells reserve_left = held.profile->reserved - held.reserved;
    return std::max<Cells>(0, request.cells - reserve_left);
  }
  /// True if the only free descriptors are those set aside for reserves and headroom.
  bool lacks_descriptors() const { return packets_ >= shared_descriptors_; }
  /// True if the packet does not fit in the egress pool of its output queue.
  bool lacks_egress_room(const AdmissionRequest& request) const {
    return request.cells > free_[egress_pool_[request.egress_priority]];
  }
  /// True if Admission::accept would succeed in storing the packet in its reserve or its pool.
  bool has_room(const AdmissionRequest& request) const;
  /// Returns the most headroom that any one port and priority has held.
  Cells peak_headroom() const { return peak_headroom_; }
  /// True if no account holds a cell or a descriptor.
  bool is_empty() const;

  /// Allocates a packet's cells, if the decision is to accept or to pause, and there is room.
  Outcome admit(const AdmissionRequest& request, const Admission& answer);
  /// Frees a packet's cells and notifies the policy. Returns true if this resumes a paused ingress.
  template <class Policy>
  bool release(const AdmissionRequest& request, Policy& policy, Picoseconds now) {
    Usage& held = free_cells(request);
    policy.on_release(request, now);
    if (!held.is_paused || held.headroom > 0) return false;
    held.is_paused = held.shared > 0 && (lacks_descriptors() || !policy.may_resume(request));
    return !held.is_paused;
  }

  /// Counts a copy of a multicast packet in (`change` is 1) or out (-1). A copy is charged only to
  /// its output queue.
  void count_copy(const AdmissionRequest& copy, int change) {
    account(copy.egress, copy.egress_priority).bound += change * copy.cells;
  }
  /// Moves a multicast packet's charge from the egress pool of its first copy to that of `copy`, so
  /// that the packet can be released as `copy`.
  void move_to_egress_pool_of(const AdmissionRequest& copy, Lane first_egress_priority) {
    // Subtract first: an unlimited pool has the maximum count, which an addition would overflow.
    free_[egress_pool_[copy.egress_priority]] -= copy.cells;
    free_[egress_pool_[first_egress_priority]] += copy.cells;
  }

  /// Stores a packet in an egress reserve, and returns false unless the whole packet fits. The
  /// cells that a port's queues hold in the pools count against the port's reserve.
  bool admit_to(EgressReserve reserve, const AdmissionRequest& request);
  /// Frees the cells of a packet that `admit_to` stored.
  void release_from(EgressReserve reserve, const AdmissionRequest& request);

 private:
  friend struct Prefetcher<Switch>;

  /// The account of one port and priority, both as an ingress and as an egress.
  struct Account : Usage {
    const BufferProfile* profile = nullptr;
    Cells bound = 0;
  };

  const Account& account(PortId port, Lane priority) const {
    return accounts_[priority * ports_ + port];
  }
  Account& account(PortId port, Lane priority) { return accounts_[priority * ports_ + port]; }
  Cells& held_in(EgressReserve reserve, const AdmissionRequest& request);
  [[gnu::noinline]] Outcome admit_to_headroom(AdmissionRequest request);
  [[gnu::noinline]] Outcome admit_with_second_count(AdmissionRequest request);
  Outcome admit_to_pool(const AdmissionRequest& request);
  void count_for_queue(const AdmissionRequest& request, int packets);
  Usage& free_cells(const AdmissionRequest& request);

  std::size_t ports_;
  std::vector<Account> accounts_;
  /// True if packets are also counted against a descriptor limit or against egress pools.
  bool has_second_count_;
  BufferPartition::PoolOfPriority ingress_pool_;
  BufferPartition::PoolOfPriority egress_pool_;
  BufferPartition::PoolCells free_;
  std::vector<BufferProfile> profiles_;
  std::int64_t packets_ = 0;
  std::int64_t shared_descriptors_;
  std::int64_t descriptors_;
  Cells free_headroom_;
  Cells peak_headroom_ = 0;
  Cells port_reserved_;
  /// The cells in use in each port's egress reserves: one entry per queue, and then the port's own.
  /// Empty if there are no egress reserves.
  std::vector<std::array<Cells, kEthernetPriorities + 1>> in_reserves_;
};

}  // namespace weft
