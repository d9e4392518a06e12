#include <array>

#include <weft/base/settings.hpp>

#include "entropy_set.hpp"

namespace weft {
namespace {

const DurationParameter kFreeze =
    declare("hca.reps.freeze", "10ms",
            "How long, after a timeout, a connection uses only paths that are known to work.")
        .between("0us", "1000s")
        .when("hca.paths", {"reps"});

/// Recycled entropy packet spraying (REPS). A packet reuses the entropy of a packet that was
/// acknowledged without a congestion mark. If there is none, it takes a random entropy. After a
/// timeout the selector freezes: for a while it tries no new value.
class Reps final : public PathSelector {
 public:
  Reps(const EntropySet& entropies, Picoseconds freeze_ps)
      : entropies_(entropies), freeze_ps_(freeze_ps) {}

  std::uint16_t next_entropy(Picoseconds now) override {
    if (now >= thaw_ps_) thaw();
    if (to_explore_ > 0) {
      --to_explore_;
    } else if (unused_ > 0) {
      return slots_[(written_ - unused_--) % kSlots];
    } else if (thaw_ps_ != kNever && written_ > 0) {
      return slots_[reused_++ % std::min<std::uint64_t>(written_, kSlots)];
    }
    return entropies_.entropy_at(entropies_.random_place());
  }

  void on_ack(const AckInfo& ack) override {
    if (!ack.is_marked) recycle(ack.entropy, ack.now);
  }

  void on_loss(const LossInfo& loss) override {
    if (loss.sign == LossInfo::Sign::kLastHopTrim && !loss.is_marked)
      recycle(loss.entropy, loss.now);
    if (loss.sign != LossInfo::Sign::kTimeout) return;
    if (thaw_ps_ == kNever) {
      if (to_explore_ == 0) thaw_ps_ = (frozen_ps_ = loss.now) + freeze_ps_;
    } else if (loss.sent_ps > std::max(frozen_ps_, recycled_ps_)) {
      // Nothing has been acknowledged since the lost packet was sent, so every slot may hold a dead
      // path.
      written_ = unused_ = 0;
    }
  }

 private:
  static constexpr std::uint8_t kSlots = 8;
  static constexpr std::uint8_t kExplored = 16;

  void recycle(std::uint16_t entropy, Picoseconds now) {
    recycled_ps_ = now;
    slots_[written_++ % kSlots] = entropy;
    if (unused_ < kSlots) ++unused_;
  }

  void thaw() {
    thaw_ps_ = kNever;
    written_ = unused_ = 0;
    to_explore_ = kExplored;
  }

  EntropySet entropies_;
  std::array<std::uint16_t, kSlots> slots_{};
  std::uint64_t written_ = 0;
  std::uint8_t unused_ = 0;  ///< how many of the newest slots have not been reused yet
  std::uint8_t to_explore_ = 0;
  std::uint8_t reused_ = 0;
  Picoseconds thaw_ps_ = kNever;
  Picoseconds frozen_ps_ = 0;
  Picoseconds recycled_ps_ = 0;
  Picoseconds freeze_ps_;
};

/// Let r be the fraction of packets that reuse an entropy; the rest take a random one. A slow path
/// gets its even share of the random packets. It also gets back the unmarked half of its own
/// packets among those that reuse. Its share s therefore satisfies s = (1 - r) + r s / 2.
double reps_slow_path_share(std::int64_t ack_every) {
  const double reused = ratio(1, ack_every);
  return (1 - reused) / (1 - reused / 2);
}

const PathSelectors::Shipped kReps(
    "reps",
    [](const Settings& settings) {
      return PathSelectorScheme{[count = EntropySet::count_in(settings),
                                 freeze_ps = settings.get(kFreeze)](const PathContext& context) {
        return std::make_unique<Reps>(EntropySet(count, context), freeze_ps);
      }};
    },
    {/*keeps_order=*/false, /*avoids_losses=*/true, reps_slow_path_share});

}  // namespace
}  // namespace weft
