#include "bare_fold.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "bare_message.hpp"
#include "folding/slice_drift.hpp"
#include "tree_operand.hpp"

namespace weft {
namespace {

// Gives the strands and the times of one call's stream.
class PlanFold {
 public:
  PlanFold(const CollectiveRun::Setup& setup, const CollectiveShape& shape)
      : context_(setup.context), hosts_(setup.communicator.hosts), plan_(shape) {
    if (shape.algorithm != Algorithm::kSharp || shape.rails == shape.ranks) return;
    const auto first = context_.grant.trees.begin() + static_cast<std::ptrdiff_t>(setup.first_tree);
    trees_.assign(first, first + shape.rails);
  }

  /// Visits the strands. The pattern of slices repeats with their channel and their binary tree, so
  /// the first few slices stand for all but the last.
  void operator()(const StrandSink& visit) const {
    const std::int64_t last = plan_.slices() - 1;
    const std::int64_t period = std::lcm(shape().channels, std::int64_t{2});
    std::map<std::pair<HostId, std::uint32_t>, Strand> strands;  // by peer and channel
    for (Rank rank = 0; rank < shape().ranks; ++rank) {
      const auto add = [&](std::int64_t slice, std::int64_t repeats) {
        plan_.for_each_send(rank, slice, [&](const CollectivePlan::Sends& sends) {
          Message message = message_of(rank, slice, sends.first);
          if (message.tree != kNoTree) message.channel = 0;
          Strand& strand =
              strands.try_emplace({message.destination, message.channel}, Strand{message})
                  .first->second;
          strand.window = plan_.slices_in_flight() / shape().channels;
          strand.payload_bytes = strand.bytes += sends.elements * repeats * shape().element_bytes;
        });
      };
      for (std::int64_t slice = 0; slice < std::min(period, last); ++slice)
        add(slice, divide_up(last - slice, period));
      add(last, 1);
      for (const auto& entry : strands) visit(entry.second);
      strands.clear();
    }
  }

  /// Computes the stream's times. Each slice goes through the stages in turn, and only a limited
  /// number of slices are in progress. If a stage sends repeatedly on the same links, other slices
  /// fill the waits of all its hops but the last.
  Stream stream() const {
    double slice_ps = 0;
    double tail_ps = 0;
    double longest_send_ps = 0;
    bool is_pipeline = true;
    for (std::size_t stage = 0; stage < plan_.stage_count(); ++stage) {
      const PhaseOutline outline = plan_.outline_of(stage);
      const Hop hop = mean_hop(stage, outline);
      const double stage_ps = outline.hops * (hop.send_ps + hop.latency_ps - hop.overlap_ps);
      slice_ps += stage_ps;
      tail_ps += outline.reuses_links ? hop.latency_ps : stage_ps;
      longest_send_ps = std::max(longest_send_ps, hop.send_ps);
      is_pipeline = is_pipeline && !outline.reuses_links;
    }
    if (is_pipeline) tail_ps -= longest_send_ps;
    // Nothing comes back in a broadcast, so a rank is done with a slice once it has passed it on.
    const bool has_window = shape().collective != Collective::kBroadcast;
    const double rounds = has_window ? std::max(1.0, ratio(plan_.slices(), slices_in_flight())) : 1;
    return {*this, std::llround(rounds * slice_ps - tail_ps), std::llround(tail_ps), 0,
            !is_pipeline};
  }

 private:
  struct Hop {
    double send_ps = 0;
    double latency_ps = 0;
    double overlap_ps = 0;  ///< the time for which sending and latency overlap
  };

  const CollectiveShape& shape() const { return plan_.shape(); }

  Message message_of(Rank rank, std::int64_t slice, const Action& action) const {
    Message message = context_.prototype;
    message.source = hosts_[rank];
    message.destination = hosts_[action.peer];
    fill_in(message, shape(), slice, action);
    if (action.kind != Action::Kind::kAggregate) return message;
    return as_operand(message, trees_[rank % shape().rails], context_.grant.low_latency_bytes);
  }

  /// Under `sharp`, the wait that counts is the tree's round trip, and the window is the tree's
  /// limit on operations.
  std::int64_t slices_in_flight() const {
    if (trees_.empty()) return plan_.slices_in_flight();
    return context_.grant.operations + (shape().is_hierarchical() ? plan_.slices_in_flight() : 0);
  }

  /// How many slices cross a link together. Queue pairs take turns packet by packet, so slices on
  /// different queue pairs share the link.
  double concurrent_slices() const {
    const std::int64_t ways = shape().algorithm == Algorithm::kTree ? 2
                              : plan_.turns_rings()                 ? shape().servers->widest
                                                                    : 1;
    return static_cast<double>(divide_up(std::min(plan_.slices(), shape().channels), ways));
  }

  /// The mean hop of a stage, for the first slice. A rank that sends also receives, so its link
  /// carries acknowledgements too.
  Hop mean_hop(std::size_t stage, const PhaseOutline& outline) const {
    Hop sum;
    double count = 0;
    // All members of an aggregation tree have the same timing, so one member per rail is enough.
    for (Rank rank = 0; rank < (trees_.empty() ? shape().ranks : shape().rails); ++rank) {
      plan_.for_each_send(rank, 0, [&](const CollectivePlan::Sends& sends) {
        if (sends.stage != stage) return;
        const Message message = message_of(rank, 0, sends.first);
        const IdleTiming timing = context_.runtime->streams()->idle_timing(message);
        const bool takes_turns =
            !goes_by_nvlink(message, context_.gpus_per_server) && message.tree == kNoTree;
        const double send_ps =
            static_cast<double>(timing.send_ps + timing.answers_ps) * outline.sends_per_hop;
        const double others_ps = takes_turns ? send_ps * (concurrent_slices() - 1) : 0;
        sum.send_ps += send_ps + others_ps;
        sum.latency_ps += static_cast<double>(timing.latency_ps);
        if (outline.reuses_links)
          sum.overlap_ps += mean_overlap_ps(timing, others_ps, outline.hops);
        ++count;
      });
    }
    if (count == 0) return sum;
    return {sum.send_ps / count, sum.latency_ps / count, sum.overlap_ps / count};
  }

  const CollectiveContext& context_;
  const std::vector<HostId>& hosts_;
  CollectivePlan plan_;
  std::vector<TreeId> trees_;  ///< by rail
};

}  // namespace

FoldedCall fold_plan(const CollectiveRun::Setup& setup, const CollectiveShape& shape) {
  return {PlanFold(setup, shape).stream(), 0, setup.call.collective == Collective::kSend};
}

}  // namespace weft
