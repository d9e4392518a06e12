// The fitting algorithm alone, on times that come from formulas.

#include <algorithm>
#include <cmath>

#include <weft/calibrate/term_fit.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// Four terms: a latency, two costs per byte of which the larger counts, and a term with no effect.
const std::vector<FitTerm> kPlainTerms{
    {10, 1, 100, 1}, {1, 0.8, 5, 0, true}, {0.5, 0.4, 2.5, 0, true}, {3, 0, 30, 1}};

TermFit::Times plain_times(const TermFit::Values& values) {
  TermFit::Times times;
  for (int power = -4; power < 16; power += 2)
    times.push_back(values[0] + std::exp2(power) * std::max(values[1], values[2]));
  return times;
}

TermFit::Values improved(TermFit& fit) {
  return fit.improve(
      fit.start(),
      [](const std::vector<TermFit::Values>& value_sets) {
        std::vector<TermFit::Times> times(value_sets.size());
        std::transform(value_sets.begin(), value_sets.end(), times.begin(), plain_times);
        return times;
      },
      100);
}

}  // namespace

TEST(TermFit, FindsTheTermsThatDifferDespiteASpike) {
  TermFit::Times measured = plain_times({25, 1.4, 0.5, 3});
  measured[1] *= 4;
  TermFit fit(kPlainTerms, measured, 4);
  EXPECT_THAT(improved(fit),
              ElementsAre(testing::DoubleNear(25, 0.5), testing::DoubleNear(1.4, 0.02), 0.5, 3));
  EXPECT_TRUE(fit.has_effect(1));
  EXPECT_FALSE(fit.has_effect(3));
}

TEST(TermFit, MovesNothingForNoise) {
  TermFit::Times measured = plain_times({10, 1, 0.5, 3});
  for (std::size_t size = 0; size < measured.size(); ++size)
    measured[size] *= size % 2 == 0 ? 1.03 : 0.97;
  TermFit fit(kPlainTerms, measured, 4);
  EXPECT_EQ(improved(fit), fit.start());
}

TEST(TermFit, KeepsToItsBoundsAndItsCountOfTerms) {
  TermFit fit(kPlainTerms, plain_times({10, 0.7, 0.5, 3}), 4);
  EXPECT_EQ(improved(fit)[1], 0.8);

  TermFit one(kPlainTerms, plain_times({25, 1.4, 0.5, 3}), 1);
  const TermFit::Values values = improved(one);
  EXPECT_NE(values[0] == 10, values[1] == 1);
}

}  // namespace weft
