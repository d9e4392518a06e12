#pragma once

#include <map>

#include "kernel_run.hpp"

namespace weft::nccl {

/// The common part of all NCCL calls that are folded into streams, as KernelRun is for calls that
/// are run. It turns connections into strands, and gives their times in an idle fabric. Times that
/// are summed and divided are kept as doubles.
class FoldedKernel {
 public:
  /// Everything that one connection carries in a call.
  struct ConnectionLoad {
    Bytes payload_bytes;
    std::int64_t slices;
    Protocol protocol;
    std::int64_t slices_in_flight = kSlots;
  };

  /// The times of one slice on its way between servers, or through an aggregation tree.
  struct Crossing {
    double posts_ps = 0;  ///< the proxy's time to post the slice
    double send_ps = 0;   ///< the time on the link, or of the tree's operations
    /// The latency from when the slice is handed to the proxy until it is posted, and from when it
    /// has left until the receiver can use it.
    double before_ps = 0;
    double after_ps = 0;
    double clearance_ps = 0;  ///< The time from when a slot is freed until the sender knows.
  };

  /// The kernel may outlive the setup. It must not outlive the terms, the group, or anything that
  /// the setup refers to.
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
  /// For each rank, the first rank that uses the same adapter.
  std::vector<Rank> adapters() const;

  /// Visits the strand of a connection's NVLink copies. `is_payload` is false if another strand
  /// already counts the same data as payload.
  void visit_copies(Rank sender, Rank receiver, NvlinkLeg leg, bool is_payload,
                    const ConnectionLoad& load, const StrandSink& visit) const;
  void visit_route(const Route& route, const ConnectionLoad& load, const StrandSink& visit) const;
  void visit_operands(Rank rank, Rank rail, const ConnectionLoad& load,
                      const StrandSink& visit) const;

  /// The time that a channel's engine takes to make one copy of a slice.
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
  /// A cache, by rail and size. Computing one timing visits the whole tree, and every member asks
  /// for it.
  mutable std::map<std::pair<Rank, Bytes>, IdleTiming> operand_timings_{};
};

inline double real(Picoseconds time_ps) { return static_cast<double>(time_ps); }

}  // namespace weft::nccl
