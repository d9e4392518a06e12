#include <weft/base/clock.hpp>
#include <weft/base/distribution.hpp>
#include <weft/base/random.hpp>
#include <weft/base/units.hpp>

#include "support/testing.hpp"

namespace weft {

TEST(Units, SizesAreDecimalOrBinaryAsWritten) {
  EXPECT_EQ(parse_size("400KB"), 400'000);
  EXPECT_EQ(parse_size("32 MiB"), 32 << 20);
  EXPECT_EQ(parse_size("1.5kib"), 1536);
  EXPECT_EQ(parse_size("4096"), 4096);
}

TEST(Units, RatesTakeNamesAndOtherSpellings) {
  for (const char* text : {"EDR", "edr", "100G", "100 Gb/s", "0.1Tbps", "1e11bps"}) {
    EXPECT_EQ(parse_rate(text), 100 * kGbps) << text;
  }
  EXPECT_EQ(parse_rate("SDR"), 8 * kGbps);
  EXPECT_EQ(parse_rate("FDR"), 54'545'454'545);  // 4 x 14.0625 x 64/66
  EXPECT_EQ(parse_rate("XDR"), 800 * kGbps);
}

TEST(Units, LongTimesKeepEveryPicosecond) {
  EXPECT_EQ(parse_duration("0.001ms"), kMicrosecond);
  EXPECT_EQ(parse_duration("1\u00b5s"), kMicrosecond);
  EXPECT_EQ(parse_time_in("90000.000000000001", kSecond), 90'000 * kSecond + 1);
}

TEST(Units, RefusesWhatIsAmbiguousOrWrong) {
  EXPECT_THAT(error_of([] { parse_size("32Mb"); }), HasSubstr("bits or bytes"));
  EXPECT_THAT(error_of([] { parse_rate("50GB/s"); }), HasSubstr("bits or bytes"));
  EXPECT_THAT(error_of([] { parse_duration("1,5us"); }), HasSubstr("comma"));
  EXPECT_THAT(error_of([] { parse_duration("100"); }), HasSubstr("no unit"));
  EXPECT_THAT(error_of([] { parse_duration("100m"); }), HasSubstr("not a time"));
  EXPECT_THAT(error_of([] { parse_duration("-1us"); }), HasSubstr("negative"));
  EXPECT_THAT(error_of([] { parse_size("1e30B"); }), HasSubstr("too large"));
}

TEST(Clock, DoesNotDriftWhenThePeriodIsNoWholeNumber) {
  const Clock clock(1'300'000'000);
  EXPECT_EQ(clock.time_of(1), 770);
  EXPECT_EQ(clock.time_of(1'300'000'000), kSecond);
  for (Cycles edge = 1; edge < 100; ++edge) {
    EXPECT_EQ(clock.edge_at_or_after(clock.time_of(edge)), edge);
    EXPECT_EQ(clock.edge_at_or_after(clock.time_of(edge) + 1), edge + 1);
    EXPECT_EQ(clock.edge_at_or_before(clock.time_of(edge) - 1), edge - 1);
  }
}

TEST(Distribution, GivesExactNearestRanksForFewSamples) {
  Distribution distribution;
  for (int sample = 200; sample >= 1; --sample) distribution.add(sample);
  EXPECT_EQ(distribution.percentile(50), 100);
  EXPECT_EQ(distribution.percentile(99), 198);
  EXPECT_EQ(distribution.mean(), 100.5);
}

TEST(Distribution, StaysWithinATenthOfAPercentForMany) {
  Distribution distribution;
  for (int sample = 1; sample <= 1'000'000; ++sample) distribution.add(sample);
  EXPECT_NEAR(distribution.percentile(50), 500'000, 500);
  EXPECT_NEAR(distribution.percentile(99), 990'000, 990);
  EXPECT_EQ(distribution.min(), 1);
  EXPECT_EQ(distribution.max(), 1'000'000);
}

TEST(Distribution, IsTheSameHoweverItsSamplesWereShared) {
  for (const int count : {1000, 100'000, 300'000}) {
    Distribution whole;
    std::array<Distribution, 3> shards;
    for (int sample = 1; sample <= count; ++sample) {
      whole.add(sample / 7.0);
      shards[sample % 5 % 3].add((count + 1 - sample) / 7.0);
    }
    shards[2].merge(shards[0]);
    shards[2].merge(shards[1]);
    EXPECT_EQ(shards[2].count(), count);
    EXPECT_DOUBLE_EQ(shards[2].mean(), (count + 1) / 14.0);
    EXPECT_EQ(shards[2].mean(), whole.mean());
    for (const int percent : {1, 50, 99})
      EXPECT_EQ(shards[2].percentile(percent), whole.percentile(percent));
  }
}

TEST(Random, DependsOnSeedAndNameAlone) {
  EXPECT_EQ(Random(1, "leaf0").bits(), Random(1, "leaf0").bits());
  EXPECT_NE(Random(1, "leaf0").bits(), Random(2, "leaf0").bits());
  EXPECT_NE(Random(1, "leaf0").bits(), Random(1, "leaf1").bits());
}

}  // namespace weft
