// The search alone, on problems whose fronts follow from algebra.

#include <algorithm>
#include <cmath>

#include <weft/optimize/front_search.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A function to optimise. It takes each key's position in its range, from 0 to 1, and a seed.
using Problem = std::function<Observation(const std::vector<double>& x, int seed)>;

struct Searched {
  FrontSearch search;
  std::vector<Costs> front{};
  std::set<std::pair<Design, int>> runs{};

  Searched(const KeyScales& scales, std::size_t objectives, const Problem& problem,
           const FrontSearch::Plan& plan = {})
      : search(scales, objectives, plan) {
    search.run([&](const std::vector<Design>& designs, const std::vector<FrontSearch::Run>& round) {
      std::vector<Observation> observations;
      for (std::size_t i = 0; i < designs.size(); ++i) {
        EXPECT_TRUE(runs.emplace(designs[i], round[i].seed).second) << "a run is repeated";
        std::vector<double> x;
        for (std::size_t key = 0; key < scales.size(); ++key)
          x.push_back(ratio(designs[i][key], scales[key].count - 1));
        observations.push_back(problem(x, round[i].seed));
      }
      return observations;
    });
    for (const std::size_t design : search.front())
      front.push_back(search.tried()[design].first.costs);
  }
};

/// The volume between the points and the reference point 1.1, over objectives 0 to `last`.
double hypervolume(std::vector<Costs> points, std::size_t last) {
  constexpr double kReference = 1.1;
  std::sort(points.begin(), points.end(),
            [&](const Costs& a, const Costs& b) { return a[last] < b[last]; });
  std::vector<Costs> below;
  double volume = 0;
  for (std::size_t i = 0; i < points.size() && points[i][last] < kReference; ++i) {
    below.push_back(points[i]);
    const double top =
        std::min(kReference, i + 1 < points.size() ? points[i + 1][last] : kReference);
    volume += (top - points[i][last]) * (last == 0 ? 1 : hypervolume(below, last - 1));
  }
  return volume;
}

/// Zitzler, Deb and Thiele's first problem. Its Pareto front is 1 - sqrt(x), which is reached when
/// the other keys have their best values.
Observation zdt1(double x, double distance_from_best) {
  const double g = 1 + 9 * distance_from_best;
  return {true, {x, g * (1 - std::sqrt(x / g))}};
}

}  // namespace

TEST(FrontSearch, FindsAGridsFrontInATenthOfTheRuns) {
  std::vector<Costs> truth(20);
  for (int i = 0; i < 20; ++i) truth[i] = {i / 19.0, 1 - std::sqrt(i / 19.0)};
  const Problem problem = [](const std::vector<double>& x, int) {
    return zdt1(x[0], std::abs(x[1] - 0.75) + std::pow(x[2] - 0.25, 2) + (x[3] == 1 ? 0 : 0.1));
  };
  const Searched found({{20}, {5}, {5}, {4, false}}, 2, problem);
  EXPECT_LE(found.runs.size(), 200);
  EXPECT_EQ(found.search.count_runs(), found.runs.size());
  EXPECT_GT(hypervolume(found.front, 1), 0.99 * hypervolume(truth, 1));
  for (const std::size_t design : found.search.front())
    EXPECT_FALSE(found.search.tried()[design].fresh.empty());
}

// Deb, Thiele, Laumanns and Zitzler's second problem, whose front is on the unit sphere.
TEST(FrontSearch, FindsAFrontOfThreeObjectives) {
  const auto on_sphere = [](double a, double b, double radius) {
    a *= M_PI / 2;
    b *= M_PI / 2;
    return Costs{radius * std::cos(a) * std::cos(b), radius * std::cos(a) * std::sin(b),
                 radius * std::sin(a)};
  };
  std::vector<Costs> truth;
  for (int a = 0; a < 6; ++a) {
    for (int b = 0; b < 7; ++b) truth.push_back(on_sphere(a / 5.0, b / 6.0, 1));
  }
  const Searched found({{6}, {7}, {7}, {7}}, 3, [&](const std::vector<double>& x, int) {
    const double radius = 1 + std::pow(x[2] - 0.5, 2) + std::pow(x[3] - 0.5, 2);
    return Observation{true, on_sphere(x[0], x[1], radius)};
  });
  EXPECT_LE(found.runs.size(), 205);
  EXPECT_GT(hypervolume(found.front, 2), 0.98 * hypervolume(truth, 2));
}

// The area above 1 - sqrt(x) in the unit square is 2/3. The reference point adds 1.1^2 - 1 = 0.21.
TEST(FrontSearch, SearchesRangesTooLargeToList) {
  const Searched found(KeyScales(3, {1'000'000'001}), 2,
                       [](const std::vector<double>& x, int) {
                         return zdt1(x[0], std::pow(x[1] - 0.3, 2) + std::pow(x[2] - 0.6, 2));
                       },
                       {200});
  EXPECT_GT(hypervolume(found.front, 1), 0.97 * (2.0 / 3 + 0.21));
}

// Only a ball that is 0.05% of the space passes. The minimum of x + y + z is on its surface.
TEST(FrontSearch, FollowsItsMissesToASmallRegionThatPasses) {
  const Searched found(KeyScales(3, {1001}), 1,
                       [](const std::vector<double>& x, int) {
                         const double excess =
                             std::hypot(x[0] - 0.7, x[1] - 0.2, x[2] - 0.4) / 0.05 - 1;
                         return Observation{excess <= 0, {x[0] + x[1] + x[2]}, excess};
                       },
                       {200});
  ASSERT_EQ(found.front.size(), 1);
  EXPECT_NEAR(found.front[0][0], 1.3 - 0.05 * std::sqrt(3), 0.03);
}

TEST(FrontSearch, ReplacesADesignThatFailsOnAFreshSeed) {
  const Searched found({{11}}, 1, [](const std::vector<double>& x, int seed) {
    return Observation{x[0] > (seed == 2 ? 0.35 : 0.15), {x[0]}};
  });
  EXPECT_THAT(found.front, testing::ElementsAre(Costs{0.4}));
  std::set<Design> rejected;
  for (const FrontSearch::Tried& each : found.search.tried()) {
    if (each.has_failed_later()) rejected.insert(each.design);
  }
  EXPECT_THAT(rejected, testing::ElementsAre(Design{2}, Design{3}));
  EXPECT_EQ(found.search.tried()[found.search.front()[0]].fresh.size(), 3);
}

TEST(FrontSearch, KnowsADesignThatWasOnTheFrontByLuck) {
  const Searched found({{3}}, 2, [](const std::vector<double>& x, int seed) {
    return Observation{true, {x[0], seed > 0 && x[0] == 1 ? 0.6 : 1 - x[0]}};
  });
  const std::vector<std::size_t> front = found.search.front();
  ASSERT_EQ(front.size(), 3);
  EXPECT_EQ(found.search.beaten_by(front[0]), std::nullopt);
  EXPECT_EQ(found.search.beaten_by(front[1]), std::nullopt);
  EXPECT_EQ(found.search.beaten_by(front[2]), front[1]);
}

// 15 of the 100 runs may use fresh seeds. That is enough for one for each of ten designs, not two.
TEST(FrontSearch, GivesTheWholeFrontTheSameSeeds) {
  const Searched found({{10}, {100}}, 2,
                       [](const std::vector<double>& x, int) {
                         return Observation{true, {x[0], 1 - x[0]}};
                       },
                       {100});
  ASSERT_EQ(found.front.size(), 10);
  for (const std::size_t design : found.search.front())
    EXPECT_EQ(found.search.tried()[design].fresh.size(), 1);
}

TEST(FrontSearch, GivesEveryDesignTheSeedsAskedForWithinItsRuns) {
  const Problem all_on_the_front = [](const std::vector<double>& x, int) {
    return Observation{true, {x[0], 1 - x[0]}};
  };
  const Searched found({{1000}}, 2, all_on_the_front, {50, 4});
  EXPECT_EQ(found.front.size(), 10);
  EXPECT_EQ(found.runs.size(), 50);
  for (const FrontSearch::Tried& each : found.search.tried()) EXPECT_EQ(each.fresh.size(), 4);
}

}  // namespace weft
