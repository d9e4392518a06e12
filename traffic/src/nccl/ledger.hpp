#pragma once

#include "folded_kernel.hpp"

namespace weft::nccl {

/// What a folded call spends on its GPUs each time, so that the run's bottleneck can name a term.
class Ledger {
 public:
  /// One channel's work on one GPU.
  struct Channel {
    std::int64_t number = 0;
    Protocol protocol = Protocol::kSimple;
    double copying_ps = 0;
    double nvlink_fences_ps = 0;
    double network_fences_ps = 0;

    double busy_ps() const { return copying_ps + nvlink_fences_ps + network_fences_ps; }
  };

  explicit Ledger(const FoldedKernel& kernel)
      : terms_(kernel.terms()), group_(kernel.group()), ranks_(kernel.cluster().ranks()) {}

  /// For every rank. Returns that time.
  Picoseconds add(const TimeTerm& term, std::int64_t count = 1);
  /// Only a rank's busiest is kept.
  void add(Rank rank, const Channel& channel);
  void add_posts(Rank outlet, double time_ps) { ranks_[outlet].posts_ps += time_ps; }

  /// Spends it all once.
  void operator()() const;

 private:
  struct RankEntry {
    Channel busiest{};
    double posts_ps = 0;
  };

  const Terms& terms_;
  const Group& group_;
  std::vector<std::pair<const TimeTerm*, std::int64_t>> common_;
  std::vector<RankEntry> ranks_;
};

}  // namespace weft::nccl
