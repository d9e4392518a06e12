#include <weft/hca/detail/post_path.hpp>
#include <weft/network/checked_memory.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

double gbps_of(const PcieConfig& config, bool reads, const MemoryPath& path = {}) {
  PcieLink link(config);
  Picoseconds end_ps = 0;
  for (int i = 0; i < 10'000; ++i)
    end_ps = reads ? link.read(4096, path, 0) : link.write(4096, path, 0);
  return 10'000.0 * 4096 * 8 / in_ns(end_ps);
}

/// Posts the requests at time zero, and returns the time at which each reaches the adapter.
std::vector<double> arrivals_ns(const DmaConfig& config, const std::vector<WorkRequest>& requests) {
  DmaEngine engine(config);
  std::vector<double> times;
  Picoseconds now = 0;
  PostPath path(
      engine, [&](QueuePairNumber) { return times.empty(); },
      [&](const Posting&) { times.push_back(in_ns(now)); });
  for (const WorkRequest& work : requests) path.post({1, nullptr, work}, 0);
  for (; now != kNever; now = path.next_due()) path.advance(now);
  return times;
}

}  // namespace

TEST(Pcie, CarriesWhatItsOverheadsLeave) {
  // The pcie-bench model's figures for payloads of 256 B.
  for (const auto& [generation, lanes, write, read] : {std::tuple{3, 8, 52.9, 53.7},
                                                       {3, 16, 104.0, 105.5},
                                                       {4, 16, 207.9, 210.9},
                                                       {5, 16, 415.8, 421.8}}) {
    EXPECT_NEAR(gbps_of({generation, lanes}, false), write, 0.1);
    EXPECT_NEAR(gbps_of({generation, lanes}, true), read, 0.1);
  }
  // A 256 B flit has 236 B for TLPs. A write's header has 16 B, and a completion's 12 B.
  EXPECT_NEAR(gbps_of({6, 16}, false), 1024.0 * 236 / 256 * 256 / 272, 0.2);
  EXPECT_NEAR(gbps_of({6, 16}, true), 1024.0 * 236 / 256 * 256 / 268, 0.5);
}

TEST(Pcie, TagsObeyLittlesLaw) {
  for (const auto& [tags, request_bytes] : {std::pair{8, 128}, {32, 512}, {5, 4096}}) {
    EXPECT_NEAR(gbps_of({{}, 16, 256, request_bytes, tags}, true, {2 * kMicrosecond}),
                tags * request_bytes * 8 / 2000.0, 0.01);
  }
}

TEST(Pcie, ASlowSpellHoldsOrThrottlesWhatStartsInIt) {
  PcieLink link({});
  link.add_slowdown({100, 5000});
  link.add_slowdown({10'000, 500'000, 8 * kGbps});
  EXPECT_EQ(link.write(100, {}, 99), 99);
  EXPECT_EQ(link.write(100, {}, 100), 5000);
  EXPECT_EQ(link.write(100, {}, 20'000), 120'000);
}

TEST(ContextCache, DropsTheContextUsedLongestAgo) {
  ContextCache cache(2);
  std::vector<bool> hits;
  for (const QueuePairNumber number : {1, 2, 1, 3, 1, 2}) hits.push_back(cache.touch(number));
  EXPECT_THAT(hits, ElementsAre(false, false, true, false, true, false));
}

TEST(PostPath, OnlyALoneSmallDescriptorGoesWithItsDoorbell) {
  DmaConfig config;
  config.pcie.read_latency_ps = 400 * kNanosecond;
  config.post_interval_ps = 100 * kNanosecond;
  config.doorbell_descriptor_bytes = 256;
  WorkRequest work{0, Operation::kWrite, 220};
  work.is_inline = true;
  EXPECT_THAT(arrivals_ns(config, {work, work}), ElementsAre(300, 800));
  work.bytes = 221;
  EXPECT_THAT(arrivals_ns(config, {work}), ElementsAre(700));
  config.doorbell_batch = 3;
  config.doorbell_share = 0.75;
  EXPECT_THAT(arrivals_ns(config, {work, work, work, work}), ElementsAre(750, 750, 750, 850));
}

TEST(CheckedMemory, CountsBytesThatAreWrongOrMissing) {
  CheckedMemory verifier;
  WorkRequest work{1, Operation::kWrite, 1000};
  verifier.lay_out(work, 3);
  std::vector<std::uint8_t> data(1000);
  std::uint8_t* place = data.data();
  for (const Segment& segment : work.local)
    verifier.read(segment, std::exchange(place, place + segment.bytes));
  data[500] ^= 1;
  verifier.write({work.remote_address, 990}, data.data());
  verifier.check(1);
  EXPECT_EQ(verifier.checked_bytes(), 1000);
  EXPECT_EQ(verifier.wrong_bytes(), 11);
}

}  // namespace weft
