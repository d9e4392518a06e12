// The path selectors `oblivious` and `bitmap`, which rotate through all of a connection's entropy
// values.

#include <algorithm>
#include <vector>

#include <weft/base/settings.hpp>

#include "entropy_set.hpp"

namespace weft {
namespace {

const IntegerParameter kPathCount =
    declare(
        "hca.path_count", "256",
        "How many entropy values a connection sprays its packets over. It must be a power of two.")
        .between("2", "16384")
        .when("hca.paths", {"oblivious", "bitmap", "reps"});

class ObliviousSpraying final : public PathSelector {
 public:
  explicit ObliviousSpraying(const EntropySet& entropies) : entropies_(entropies) {}

  std::uint16_t next_entropy(Picoseconds /*now*/) override {
    return entropies_.entropy_at(entropies_.next_place());
  }

 private:
  EntropySet entropies_;
};

/// Skips the entropy values that have penalty points. The first value that a packet skips loses one
/// point, so a value is avoided for about as many passes as it has points.
class BitmapSpraying final : public PathSelector {
 public:
  explicit BitmapSpraying(const EntropySet& entropies)
      : entropies_(entropies), penalties_(entropies.size()) {}

  std::uint16_t next_entropy(Picoseconds /*now*/) override {
    unsigned place = entropies_.next_place();
    if (penalties_[place] == 0) return entropies_.entropy_at(place);
    if (--penalties_[place] == 0) --resting_;
    // If half of the values are congested, skipping would not find a better path.
    if (2 * resting_ >= entropies_.size()) return entropies_.entropy_at(place);
    do {
      place = entropies_.next_place();
    } while (penalties_[place] > 0);
    return entropies_.entropy_at(place);
  }

  void on_ack(const AckInfo& ack) override {
    if (ack.is_marked) penalise(ack.entropy, kForMark);
  }

  void on_loss(const LossInfo& loss) override {
    if (loss.sign != LossInfo::Sign::kLastHopTrim) {
      penalise(loss.entropy, loss.sign == LossInfo::Sign::kTrim ? kForTrim : kMaxPoints);
    } else if (loss.is_marked) {
      penalise(loss.entropy, kForMark);
    }
  }

 private:
  static constexpr int kForMark = 1;
  static constexpr int kForTrim = 4;
  static constexpr int kMaxPoints = 15;

  void penalise(std::uint16_t entropy, int points) {
    std::uint8_t& penalty = penalties_[entropies_.place_of(entropy)];
    resting_ += penalty == 0 ? 1 : 0;
    penalty = static_cast<std::uint8_t>(std::min(penalty + points, kMaxPoints));
  }

  EntropySet entropies_;
  std::vector<std::uint8_t> penalties_;
  unsigned resting_ = 0;
};

template <class Selector>
PathSelectorScheme read_spraying(const Settings& settings) {
  return {[count = EntropySet::count_in(settings)](const PathContext& context) {
    return std::make_unique<Selector>(EntropySet(count, context));
  }};
}

/// A value on a slow path is skipped for one pass after every two passes in which it is used.
double bitmap_slow_path_share(std::int64_t /*ack_every*/) { return 2.0 / 3; }

const PathSelectors::Shipped kOblivious("oblivious", read_spraying<ObliviousSpraying>);
const PathSelectors::Shipped kBitmap("bitmap", read_spraying<BitmapSpraying>,
                                     {/*keeps_order=*/false, /*avoids_losses=*/true,
                                      bitmap_slow_path_share});

}  // namespace

unsigned EntropySet::count_in(const Settings& settings) {
  const auto count = static_cast<unsigned>(settings.get(kPathCount));
  if ((count & (count - 1)) == 0) return count;
  throw settings.error(kPathCount, {"it is not a power of two", "use one, such as 64 or 256"});
}

}  // namespace weft
