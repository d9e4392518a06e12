#pragma once

#include <map>

#include "kernel_run.hpp"

namespace weft::nccl {

/// What every folded call has, as KernelRun is for those that run: its connections as strands, and
/// their times in an idle fabric. Times that are summed and divided are real numbers.
class FoldedKernel {
 public:
  /// All that one connection carries.
  struct Freight {
    Bytes payload_bytes;
    std::int64_t slices;
    Protocol protocol;
    std::int64_t slices_in_flight = kSlots;
  };

  /// A slice's way between servers, or through an aggregation tree.
  struct Crossing {
    double posts_ps = 0;  ///< of its proxy
    double send_ps = 0;   ///< of its link, or of its tree's operations
    /// The rest: from its hand-over until it is posted, and from its leaving until it can be used.
    double before_ps = 0;
    double after_ps = 0;
    double clearance_ps = 0;  ///< from a slot's being free until the sender knows
  };

  /// It may outlive the setup, but nothing that either refers to.
  FoldedKernel(const CollectiveRun::Setup& setup, const Terms& terms, const Group& group)
      : context_(setup.context),
        communicator_(setup.communicator),
        terms_(terms),
        group_(group),
        first_tree_(setup.first_tree) {}

  const Terms& terms() const { return terms_; }
  const Group& group() const { return group_; }
  const Cluster& cluster() const { return group_.cluster; }
  Bytes element_bytes() const { return context_.reduction.format.bytes; }
  /// By rank, the first rank that has the same adapter.
  std::vector<Rank> adapters() const;

  /// `is_payload` is false for a copy whose data another strand counts.
  void visit_copies(Rank sender, Rank receiver, NvlinkLeg leg, bool is_payload,
                    const Freight& freight, const StrandSink& visit) const;
  void visit_route(const Route& route, const Freight& freight, const StrandSink& visit) const;
  void visit_operands(Rank rank, Rank rail, const Freight& freight, const StrandSink& visit) const;

  /// For one copy of a slice, on its channel's engine.
  double engine_ps(Bytes payload_bytes, Protocol protocol) const;
  IdleTiming time_copy(Rank sender, Rank receiver, NvlinkLeg leg, Bytes payload_bytes,
                       Protocol protocol) const;
  Crossing time_route(const Route& route, Bytes payload_bytes, Protocol protocol) const;
  Crossing time_operand(Rank rail, Bytes bytes) const;

 private:
  Message between(Rank sender, Rank receiver, Bytes bytes) const;
  Message operand(Rank rank, Rank rail, Bytes slice_bytes) const;
  IdleTiming time(const Message& message) const;

  const CollectiveContext& context_;
  const Communicator& communicator_;
  const Terms& terms_;
  const Group& group_;
  std::size_t first_tree_;
  /// By rail and size. Finding one visits the whole tree, and every member asks.
  mutable std::map<std::pair<Rank, Bytes>, IdleTiming> operand_timings_{};
};

inline double real(Picoseconds time_ps) { return static_cast<double>(time_ps); }

}  // namespace weft::nccl
