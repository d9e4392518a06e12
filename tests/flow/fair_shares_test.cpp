#include <algorithm>
#include <deque>
#include <map>

#include <weft/base/random.hpp>
#include <weft/network/detail/fair_shares.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

using Uses = std::vector<FairShares::Use>;

struct Wish {
  Uses uses;
  double limit = FairShares::kNoLimit;
};

/// The textbook algorithm, progressive filling: all rates rise together, and each stops when one of
/// its resources is full or it reaches its own limit.
std::map<Slot, double> filled_from_scratch(std::vector<double> spare,
                                           std::map<Slot, const Wish*> rising) {
  std::map<Slot, double> rates;
  for (double level = 0; !rising.empty();) {
    std::vector<double> demand(spare.size());
    double step = FairShares::kNoLimit;
    for (const auto& [id, wish] : rising) {
      step = std::min(step, wish->limit - level);
      for (const auto [resource, amount] : wish->uses) demand[resource] += amount;
    }
    for (std::size_t each = 0; each < spare.size(); ++each)
      step = demand[each] > 0 ? std::min(step, spare[each] / demand[each]) : step;
    level += step;
    for (std::size_t each = 0; each < spare.size(); ++each) spare[each] -= step * demand[each];
    for (auto entry = rising.begin(); entry != rising.end();) {
      const Wish& wish = *entry->second;
      const bool is_held = std::any_of(wish.uses.begin(), wish.uses.end(),
                                       [&](auto use) { return spare[use.resource] < 1e-9; });
      rates[entry->first] = level;
      entry = is_held || level > wish.limit - 1e-9 ? rising.erase(entry) : std::next(entry);
    }
  }
  return rates;
}

TEST(FairShares, GiveWhatOneLinkLeavesToThoseHeldByAnother) {
  FairShares shares;
  const auto narrow = shares.add_resource(6);
  const auto wide = shares.add_resource(10);
  const Uses both{{narrow, 1}, {wide, 1}};
  const Uses first{{narrow, 2}};
  const Uses second{{wide, 1}};
  const std::array claims{shares.add(both), shares.add(first), shares.add(second)};
  shares.solve();
  EXPECT_DOUBLE_EQ(shares.rate(claims[0]), 2);
  EXPECT_DOUBLE_EQ(shares.rate(claims[1]), 2);
  EXPECT_DOUBLE_EQ(shares.rate(claims[2]), 8);
  EXPECT_EQ(shares.bottleneck(claims[0]), narrow);

  shares.remove(claims[1]);
  shares.solve();
  EXPECT_DOUBLE_EQ(shares.rate(claims[0]), 5);
  shares.set_aside(wide, 2);
  shares.solve();
  EXPECT_DOUBLE_EQ(shares.rate(claims[2]), 4);
}

TEST(FairShares, FollowEachChangeAsIfWorkedOutAfresh) {
  constexpr int kResources = 24;
  Random random(1, "shares");
  FairShares shares;
  std::vector<double> capacities;
  for (int each = 0; each < kResources; ++each)
    shares.add_resource(capacities.emplace_back(1 + random.below(4)));
  std::deque<Wish> wishes;
  std::map<Slot, const Wish*> claims;
  for (int change = 0; change < 3000; ++change) {
    if (random.chance(0.1)) {
      const auto id = static_cast<FairShares::ResourceId>(random.below(kResources));
      shares.set_capacity(id, capacities[id] = static_cast<double>(random.below(5)));
    } else if (random.below(60) < claims.size()) {
      shares.remove(
          claims.extract(std::next(claims.begin(), static_cast<int>(random.below(claims.size()))))
              .key());
    } else {
      Wish& wish = wishes.emplace_back();
      for (auto id = random.below(8); id < kResources; id += 1 + random.below(16))
        wish.uses.push_back(
            {static_cast<FairShares::ResourceId>(id), random.chance(0.5) ? 1 : 0.25});
      if (random.chance(0.2)) wish.limit = random.fraction();
      claims[shares.add(wish.uses, 0, wish.limit)] = &wish;
    }
    if (random.chance(0.3)) continue;  // sometimes solve after several changes
    shares.solve();
    for (const auto& [id, rate] : filled_from_scratch(capacities, claims))
      ASSERT_NEAR(shares.rate(id), rate, 0.01) << "after change " << change;
    for (FairShares::ResourceId id = 0; id < kResources; ++id)
      ASSERT_LE(shares.load(id), capacities[id] + 1e-6);
  }
}

TEST(FairShares, WorkOutOnlyWhatAChangeReaches) {
  FairShares shares;
  std::deque<Uses> chain;
  shares.add_resource(2);
  for (FairShares::ResourceId link = 0; link < 1000; ++link)
    shares.add(chain.emplace_back(Uses{{link, 1}, {shares.add_resource(2), 1}}));
  EXPECT_EQ(shares.solve().size(), 1000U);
  const Uses intruder{{500, 1}};
  const Slot id = shares.add(intruder);
  EXPECT_LE(shares.solve().size(), 7U);
  EXPECT_NEAR(shares.rate(id), 2.0 / 3, 1e-9);
}

TEST(FairShares, DivideALinkAmongLanesBeforeClaims) {
  const FairShares::LaneWeights weights{3, 1, 1e6};
  FairShares shares;
  const Uses link{{shares.add_resource(100, &weights), 1}};
  const std::array heavy{shares.add(link, 0), shares.add(link, 0), shares.add(link, 0)};
  const Slot light = shares.add(link, 1);
  shares.solve();
  EXPECT_NEAR(shares.rate(heavy[0]), 25, 1e-6);
  EXPECT_NEAR(shares.rate(light), 25, 1e-6);

  // A strict-priority lane takes its 60, and the other lanes share the rest in the same ratio.
  const Slot strict = shares.add(link, 2, 60);
  shares.solve();
  EXPECT_NEAR(shares.rate(strict), 60, 1e-6);
  EXPECT_NEAR(shares.rate(heavy[1]), 10, 1e-3);
  EXPECT_NEAR(shares.rate(light), 10, 1e-3);

  shares.remove(heavy[0]);
  shares.remove(heavy[1]);
  shares.solve();
  EXPECT_NEAR(shares.rate(heavy[2]), 30, 1e-3);
}

}  // namespace
}  // namespace weft
