#pragma once

#include <limits>
#include <optional>
#include <vector>

#include <weft/base/prefetch.hpp>
#include <weft/link/port_counters.hpp>
#include <weft/switch/buffer_partition.hpp>

namespace weft {

/// A threshold in cells, with alpha in 16.16 fixed point.
class Threshold {
 public:
  Threshold(const ThresholdConfig& config, Bytes cell_bytes);

  Cells at(Cells free_pool) const {
    if (alpha_ == 0) return limit_;
    return std::min(limit_, static_cast<Cells>(static_cast<__int128_t>(free_pool) * alpha_ >> 16));
  }

  /// An alpha of 0 is none.
  std::int64_t alpha() const { return alpha_; }
  Cells limit() const { return limit_; }

 private:
  std::int64_t alpha_;
  Cells limit_;
};

/// Admission to an Ethernet switch's cell pool, and the pauses that it calls for.
///
/// A packet is charged to its ingress port and priority: to the reserved cells first, then to the
/// shared pool. A lossless packet that does not fit there sets off a pause, and goes to headroom as
/// do those after it. Cells are freed in the opposite order, so headroom is empty before a resume.
class Mmu {
 public:
  struct AdmissionRequest {
    PortId ingress = 0;
    PortId egress = 0;
    Lane priority = 0;
    Cells cells = 0;
    Lane egress_priority = priority;
  };

  struct Admission {
    std::optional<DropCause> drop{};
    bool starts_pause = false;
  };

  /// What one ingress port and priority holds.
  struct Usage {
    Cells reserved = 0;
    Cells shared = 0;
    Cells headroom = 0;
    bool is_paused = false;
  };

  class StandIn {
   public:
    virtual ~StandIn() = default;
    virtual Admission admit(const AdmissionRequest& request) = 0;
    virtual bool release(const AdmissionRequest& request) = 0;
    virtual Cells peak_headroom() const = 0;
    virtual bool is_empty() const = 0;
    /// Where the accounts are kept that a trace may show.
    virtual const Mmu& accounts() const = 0;
  };

  Mmu(const BufferConfig& config, const BufferPartition& ledger, LaneMask lossless, PortId ports);

  Admission admit(const AdmissionRequest& request);

  /// Returns true if the ingress priority is to resume.
  bool release(const AdmissionRequest& request);

  /// Of the fullest port and priority.
  Cells peak_headroom() const {
    return stand_in_ != nullptr ? stand_in_->peak_headroom() : peak_headroom_;
  }

  bool is_empty() const;

  Usage usage(PortId ingress, Lane priority) const;
  Cells free_shared() const {
    return stand_in_ != nullptr ? stand_in_->accounts().free_shared() : free_shared_;
  }
  Cells ingress_threshold() const { return ingress_threshold_.at(free_shared()); }

  void hand_over_to(StandIn& stand_in) { stand_in_ = &stand_in; }

  void prefetch_accounts(std::size_t first_port, std::size_t count, Lane priority) const {
    prefetch_all(&accounts_[priority * ports_ + first_port], count);
  }

 private:
  /// One port and priority, as an ingress and as an egress.
  struct Account {
    Cells shared = 0;
    Cells headroom = 0;
    Cells queued = 0;
    Cells reserved = 0;
    bool is_paused = false;
  };

  Account& account(PortId port, Lane priority) { return accounts_[priority * ports_ + port]; }
  [[gnu::noinline]] Admission admit_to_headroom(AdmissionRequest request, Account& ingress);

  StandIn* stand_in_ = nullptr;
  std::size_t ports_;
  LaneMask lossless_;
  Cells free_shared_;
  Cells reserved_each_;
  Cells xon_offset_;
  Threshold ingress_threshold_;
  Threshold lossless_egress_threshold_;
  Threshold lossy_egress_threshold_;
  std::vector<Account> accounts_;
  std::vector<Cells> port_headroom_;
  Cells free_headroom_;
  Cells peak_headroom_ = 0;
};

}  // namespace weft
