#include <cmath>

#include <weft/base/number_format.hpp>
#include <weft/base/random.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(NumberFormats, SixteenBitFloatsHaveTheirPublishedValues) {
  EXPECT_EQ(kFloat16.value_of(0x3C00), 1);
  EXPECT_EQ(kFloat16.value_of(0x7BFF), 65504);
  EXPECT_EQ(kFloat16.value_of(0x8001), -0x1p-24);
  EXPECT_EQ(kFloat16.bits_of(65519.9), 0x7BFF);
  EXPECT_EQ(kFloat16.bits_of(65520), 0x7C00);
  EXPECT_EQ(kBfloat16.value_of(0xC049), -3.140625);
  EXPECT_EQ(kBfloat16.value_of(0x0001), 0x1p-133);
  EXPECT_EQ(kBfloat16.bits_of(1 + 0x1p-8), 0x3F80);  // a tie rounds to even
  EXPECT_EQ(kBfloat16.bits_of(1 + 0x3p-8), 0x3F82);
}

TEST(NumberFormats, ASixteenBitSumIsTheNearestValueWithTiesToEven) {
  Random random(1, "sums");
  for (const NumberFormat& format : {kFloat16, kBfloat16}) {
    for (int trial = 0; trial < 500'000; ++trial) {
      const std::uint64_t a = random.below(0x10000);
      const std::uint64_t b = ((a + random.below(0x1000)) & 0xFFFF) ^ (random.bits() & 0x8000);
      const double exact = format.value_of(a) + format.value_of(b);
      const std::uint64_t sum = Reduction{format, Operator::kSum}.combine(a, b);
      if (!std::isfinite(format.value_of(sum)) || exact == 0) continue;
      const auto error = [&](std::uint64_t bits) {
        return std::abs(format.value_of(bits) - exact);
      };
      const double next_best = std::min(error(sum - 1), error(sum + 1));
      ASSERT_TRUE(error(sum) < next_best || (error(sum) == next_best && sum % 2 == 0))
          << format.name << " " << a << " + " << b;
    }
  }
}

TEST(NumberFormats, SpecialValuesCombineAsIeeeSays) {
  const auto combine = [](Operator op, std::uint64_t a, std::uint64_t b) {
    return Reduction{kFloat32, op}.combine(a, b);
  };
  EXPECT_EQ(combine(Operator::kSum, 0x7F800000, 0xFF800000), 0x7FC00000);
  EXPECT_EQ(combine(Operator::kSum, 0x7F7FFFFF, 0x7F7FFFFF), 0x7F800000);
  EXPECT_EQ(combine(Operator::kSum, 0x00000001, 0x007FFFFF), 0x00800000);
  EXPECT_EQ(combine(Operator::kMin, 0x00000000, 0x80000000), 0x80000000);
  EXPECT_EQ(combine(Operator::kMax, 0x80000000, 0x00000000), 0x00000000);
  EXPECT_EQ(combine(Operator::kMax, 0x3F800000, 0xFFC00123), 0x7FC00000);
}

TEST(NumberFormats, IntegersWrapAndCompareByTheirSign) {
  EXPECT_EQ((Reduction{kUint8, Operator::kSum}.combine(200, 100)), 44);
  EXPECT_EQ((Reduction{kUint8, Operator::kMax}.combine(200, 100)), 200);
  EXPECT_EQ((Reduction{kInt32, Operator::kMax}.combine(0xFFFFFFFF, 1)), 1);
}

}  // namespace weft
