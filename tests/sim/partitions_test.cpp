// Mail between partitions, without a fabric.

#include <weft/network/peer_numbers.hpp>
#include <weft/sim/channel.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

struct StoppedClock final : TimeKeeper {
  Picoseconds current_time() const override { return 0; }
  void wake_for(Picoseconds /*time*/) override {}
};

}  // namespace

TEST(Mailbox, GivesCopiesThatShareNothing) {
  const auto sent = std::make_shared<std::vector<int>>(std::vector{1, 2, 3});
  Mailbox box;
  box.put(7, sent, std::shared_ptr<int>());
  sent->clear();

  int number = 0;
  std::shared_ptr<std::vector<int>> taken;
  auto unset = std::make_shared<int>();
  box.take(number, taken, unset);
  EXPECT_EQ(number, 7);
  EXPECT_THAT(*taken, ElementsAre(1, 2, 3));
  EXPECT_EQ(unset, nullptr);
  EXPECT_TRUE(box.empty());
}

TEST(Channel, OrdersLettersByTimeAndRankWhereverTheyComeFrom) {
  StoppedClock clock;
  Scheduler first(clock);
  Partitions partitions(first);
  partitions.split(2, /*lookahead_ps=*/100);
  std::vector<std::pair<Picoseconds, char>> seen;
  Channel<char> channel(partitions, EventPhase::kControl, [&](PartitionId here, char letter) {
    seen.emplace_back(partitions.scheduler(here).now(), letter);
    if (letter == 'a') channel.send(here, 0, 350, /*rank=*/1, 'c');
  });
  channel.send(0, 0, 350, /*rank=*/2, 'd');
  channel.send(0, 0, 350, /*rank=*/0, 'b');
  channel.send(0, 1, 250, /*rank=*/0, 'a');
  partitions.run_until(1000);
  EXPECT_THAT(seen, ElementsAre(std::pair(250, 'a'), std::pair(350, 'b'), std::pair(350, 'c'),
                                std::pair(350, 'd')));
}

TEST(Partitions, ThrowTheEarliestErrorOfAWindow) {
  StoppedClock clock;
  Scheduler first(clock);
  Partitions partitions(first);
  partitions.split(3, /*lookahead_ps=*/100, /*threads=*/3);
  Channel<char> channel(partitions, EventPhase::kControl, [](PartitionId /*here*/, char letter) {
    throw std::runtime_error(std::string(1, letter));
  });
  channel.send(0, 0, 260, /*rank=*/0, 'b');
  channel.send(0, 1, 270, /*rank=*/0, 'c');
  channel.send(0, 2, 250, /*rank=*/0, 'a');
  EXPECT_EQ(error_of([&] { partitions.run_until(1000); }), "a");
}

TEST(PeerNumbers, NeverClashAtADestination) {
  PeerNumbers numbers(kMaxHosts, /*serves_all_hosts=*/false);
  std::set<QueuePairNumber> taken;
  // The 2^27 numbers are divided among 2^18 hosts. That is 512 each, of which 511 can be used.
  for (const HostId source : {HostId{0}, HostId{1}, HostId{kMaxHosts - 1}}) {
    for (int count = 0; count < 511; ++count) taken.insert(numbers.allocate(source, 5));
  }
  EXPECT_EQ(taken.size(), 3 * 511);
  ASSERT_TRUE(numbers.free(0, 5, *taken.begin()));
  EXPECT_EQ(numbers.allocate(0, 5), *taken.begin());
  EXPECT_THAT(error_of([&] { numbers.allocate(0, 5); }),
              HasSubstr("511 connections open to host5"));
}

TEST(PeerNumbers, AreBorrowedWhileAllHostsAreTogether) {
  PeerNumbers numbers(kMaxHosts, /*serves_all_hosts=*/true);
  std::set<QueuePairNumber> taken;
  for (const HostId source : {0, 1, 2}) {
    for (int count = 0; count < 2000; ++count) taken.insert(numbers.allocate(source, 5));
  }
  EXPECT_EQ(taken.size(), 3 * 2000);
  for (const QueuePairNumber number : taken) ASSERT_NE(number & kNamedByPeer, 0);
}

}  // namespace weft
