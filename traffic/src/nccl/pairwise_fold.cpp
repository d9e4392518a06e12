#include "pairwise_fold.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "time_account.hpp"

namespace weft::nccl {
namespace {

/// Visits the receiver and the transfer of each of a rank's sends, in the order of the rounds.
template <class Visit>
void for_each_transfer(const Pairs& pairs, Rank sender, Visit visit) {
  for (std::int64_t round = 0; round < pairs.rounds(); ++round) {
    const std::optional<Rank> receiver = pairs.peer_of(sender, round, true);
    if (!receiver) continue;
    if (const Pairs::Transfer transfer = pairs.transfer(sender, *receiver); transfer.parts > 0)
      visit(*receiver, transfer);
  }
}

void visit_parts(const FoldedKernel& kernel, const Pairs& pairs, const StrandSink& visit) {
  for (Rank sender = 0; sender < kernel.cluster().ranks(); ++sender) {
    for_each_transfer(pairs, sender, [&](Rank receiver, const Pairs::Transfer& transfer) {
      for (std::int64_t part = 0; part < transfer.parts; ++part) {
        const Bytes bytes = transfer.bytes_of(part);
        const FoldedKernel::ConnectionLoad load{bytes, divide_up(bytes, transfer.chunk_bytes),
                                                transfer.protocol};
        if (kernel.cluster().are_in_one_server(sender, receiver)) {
          kernel.visit_copies(sender, receiver, NvlinkLeg::kGpuToGpu, true, load, visit);
          continue;
        }
        const Route route = pairs.route_of(sender, receiver, part);
        if (route.outlet != sender)
          kernel.visit_copies(sender, route.outlet, NvlinkLeg::kGpuToGpu, false, load, visit);
        kernel.visit_route(route, load, visit);
      }
    });
  }
}

/// Computes how long a pairwise call takes. The call advances at the pace of its slowest part,
/// channel, proxy, or window of open parts. The limit that the links set is added later, by the
/// network.
class PairwiseTimer {
 public:
  PairwiseTimer(const FoldedKernel& kernel, const Pairs& pairs, TimeAccount& account)
      : kernel_(kernel),
        pairs_(pairs),
        account_(account),
        adapters_(kernel.adapters()),
        posts_ps_(adapters_.size()),
        receiving_ps_(adapters_.size()) {
    for (Rank sender = 0; sender < kernel.cluster().ranks(); ++sender) add_sender(sender);
    for (const double time_ps : receiving_ps_) whole_ps_ = std::max(whole_ps_, time_ps / window());
    if (lead_ps_ > whole_ps_) lead_ps_ = 0;  // no data leaves the server
    for (const double time_ps : posts_ps_)
      whole_ps_ = std::max(whole_ps_, lead_ps_ + time_ps + tail_ps_);
  }

  double whole_ps() const { return whole_ps_; }
  /// `lead_ps` is the time until the links have their first slice. `tail_ps` is the time after they
  /// have sent their last slice.
  double lead_ps() const { return lead_ps_; }
  double tail_ps() const { return tail_ps_; }
  /// The value for `Stream::turn_bytes`: the total that each of the simultaneous connections sends.
  Bytes turn_bytes() const { return std::llround(turn_bytes_); }

 private:
  double window() const { return static_cast<double>(Pairs::kBatch * pairs_.channels()); }

  void add_sender(Rank sender) {
    channels_.assign(pairs_.channels(), {});
    opened_ = 0;
    sent_bytes_ = 0;
    for_each_transfer(pairs_, sender, [&](Rank receiver, const Pairs::Transfer& transfer) {
      add_transfer(sender, receiver, transfer);
    });
    for (const TimeAccount::Channel& channel : channels_) {
      account_.add(sender, channel);
      whole_ps_ = std::max(whole_ps_, channel.copying_ps + tail_ps_);
    }
    turn_bytes_ = std::max(turn_bytes_, sent_bytes_ / window());
  }

  void add_transfer(Rank sender, Rank receiver, const Pairs::Transfer& transfer) {
    const bool is_local = kernel_.cluster().are_in_one_server(sender, receiver);
    const ProtocolTerms& terms = kernel_.terms().protocols.of(transfer.protocol);
    const Bytes part_bytes = transfer.bytes_of(transfer.parts - 1);
    const Bytes bytes = std::min(part_bytes, transfer.chunk_bytes);
    const double slices = ratio(part_bytes, bytes);
    const auto parts = static_cast<double>(transfer.parts);

    const double read_ps = kernel_.engine_ps(bytes, transfer.protocol);
    const double fence_ps = real((is_local ? terms.nvlink_fence : terms.network_fence).time_ps);
    double step_ps = read_ps + fence_ps;
    FoldedKernel::Crossing crossing{0, 0, 0, real(terms.nvlink_hop.time_ps)};
    Rank target = receiver;
    if (!is_local) {
      const Route route = pairs_.route_of(sender, receiver, 0);
      crossing = kernel_.time_route(route, bytes, transfer.protocol);
      target = route.outlet;
      const double posts_ps = parts * std::ceil(slices) * crossing.posts_ps;
      posts_ps_[adapters_[target]] += posts_ps;
      account_.add_posts(target, posts_ps);
      lead_ps_ = std::min(lead_ps_, step_ps + crossing.before_ps);
      sent_bytes_ +=
          static_cast<double>(transfer.bytes) / static_cast<double>(kernel_.terms().queue_pairs);
      turn_bytes_ = std::max(turn_bytes_, ratio(part_bytes, kernel_.terms().queue_pairs));
    }
    if (target != sender) {
      const IdleTiming copy =
          kernel_.time_copy(sender, target, NvlinkLeg::kGpuToGpu, bytes, transfer.protocol);
      step_ps = std::max(step_ps, real(copy.send_ps + copy.latency_ps));
    }

    const double send_ps = parts * crossing.send_ps;
    const double path_ps = step_ps + crossing.before_ps + send_ps + crossing.after_ps + read_ps;
    const double each_ps = std::max(step_ps, send_ps);
    const auto slots = static_cast<double>(pairs_.slots(is_local));
    const double stall_ps = std::max(0.0, path_ps + crossing.clearance_ps - slots * each_ps);
    const double part_ps =
        path_ps + (slices - 1) * each_ps + std::floor((std::ceil(slices) - 1) / slots) * stall_ps;
    whole_ps_ = std::max(whole_ps_, part_ps);
    if (!is_local || kernel_.cluster().servers() == 1)
      tail_ps_ = std::max(tail_ps_, crossing.after_ps + read_ps);
    receiving_ps_[receiver] += parts * (crossing.clearance_ps + part_ps);

    for (std::int64_t part = 0; part < transfer.parts; ++part) {
      const std::int64_t number = opened_++ % pairs_.channels();
      TimeAccount::Channel& channel = channels_[number];
      channel.number = number;
      if (slices * read_ps > channel.copying_ps) channel.protocol = transfer.protocol;
      channel.copying_ps += slices * read_ps;
      (is_local ? channel.nvlink_fences_ps : channel.network_fences_ps) +=
          std::ceil(slices) * fence_ps / static_cast<double>(pairs_.parts_per_channel());
    }
  }

  const FoldedKernel& kernel_;
  const Pairs& pairs_;
  TimeAccount& account_;
  std::vector<Rank> adapters_;
  std::vector<double> posts_ps_;      ///< by adapter
  std::vector<double> receiving_ps_;  ///< by rank: the total time for which its parts are open
  double whole_ps_ = 0;
  double lead_ps_ = std::numeric_limits<double>::infinity();
  double tail_ps_ = 0;
  double turn_bytes_ = 0;
  // These are for the sender that is being added.
  std::vector<TimeAccount::Channel> channels_;
  std::int64_t opened_ = 0;
  double sent_bytes_ = 0;
};

}  // namespace

FoldedCall fold_pairs(const FoldedKernel& kernel, const Pairs& pairs) {
  const Terms& terms = kernel.terms();
  const Cluster& cluster = kernel.cluster();
  TimeAccount account(kernel);
  const ProtocolTerms& protocol =
      terms.protocols.of(pairs.transfer(0, cluster.ranks() - 1).protocol);
  account.add(cluster.servers() > 1 ? protocol.network_hop : protocol.nvlink_hop);
  const Picoseconds peers_ps = account.add(terms.peer, cluster.ranks() - 1);
  const Picoseconds launch_ps = account.add(terms.launch) + peers_ps;
  const Picoseconds issued_ps =
      account.add(terms.issue, terms.gpus_per_thread) + peers_ps * terms.gpus_per_thread;

  const PairwiseTimer timer(kernel, pairs, account);
  const double whole_ps = std::max(timer.whole_ps(), real(issued_ps - launch_ps));
  const auto strands = [kernel, pairs](const StrandSink& visit) {
    visit_parts(kernel, pairs, visit);
  };
  return {{strands, std::llround(whole_ps - timer.lead_ps() - timer.tail_ps()),
           std::llround(timer.tail_ps()), timer.turn_bytes()},
          launch_ps + std::llround(timer.lead_ps()),
          false,
          std::move(account)};
}

}  // namespace weft::nccl
