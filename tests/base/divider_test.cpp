#include <weft/base/clock.hpp>
#include <weft/base/divider.hpp>
#include <weft/base/random.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(Divider, IsExactAtEverySize) {
  Random random(1, "divisions");
  const auto of_any_size = [&] {
    return static_cast<std::int64_t>(random.bits() >> (1 + random.below(63)));
  };
  for (int trial = 0; trial < 100'000; ++trial) {
    const std::int64_t divisor = std::max<std::int64_t>(1, of_any_size());
    const Divider divider(divisor);
    const std::int64_t last_multiple = kUnlimited / divisor * divisor;
    for (const std::int64_t amount : {std::int64_t{0}, divisor - 1, divisor, of_any_size(),
                                      last_multiple - 1, last_multiple, kUnlimited})
      ASSERT_EQ(divider.divide(amount), amount / divisor) << amount << " / " << divisor;
  }
}

/// A 1.325 GHz clock has exactly 53 cycles in 40 ns. Cycles x 40,000 ps overflows 64 bits after
/// 174,000 s.
TEST(Clock, IsExactOnBothSidesOfAnOverflow) {
  const Clock clock(1'325'000'000);
  for (const std::int64_t periods :
       {std::int64_t{1}, kUnlimited / 40'000 / 40'000, std::int64_t{25'000'000'000'000}}) {
    EXPECT_EQ(clock.time_of(53 * periods + 1), 40'000 * periods + 755);
    EXPECT_EQ(clock.min_duration(53 * periods + 1), 40'000 * periods + 754);
    EXPECT_EQ(clock.edge_at_or_before(40'000 * periods - 1), 53 * periods - 1);
    EXPECT_EQ(clock.edge_at_or_after(40'000 * periods + 1), 53 * periods + 1);
  }
}

}  // namespace weft
