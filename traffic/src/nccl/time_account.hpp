#pragma once

#include "folded_kernel.hpp"

namespace weft::nccl {

/// The time that a folded call spends on its GPUs each time that it is sent. It is charged to the
/// GPUs so that the run's bottleneck can name an NCCL term.
class TimeAccount {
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

  explicit TimeAccount(const FoldedKernel& kernel)
      : terms_(kernel.terms()), group_(kernel.group()), ranks_(kernel.cluster().ranks()) {}

  /// Adds a term `count` times for every rank, and returns that time.
  Picoseconds add(const TimeTerm& term, std::int64_t count = 1);
  /// Adds a channel's work. Only each rank's busiest channel is kept.
  void add(Rank rank, const Channel& channel);
  void add_posts(Rank outlet, double time_ps) { ranks_[outlet].posts_ps += time_ps; }

  /// Charges the whole account to the GPUs, once.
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
