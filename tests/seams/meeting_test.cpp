// Meetings: calls that host programs make while all the hosts are stopped at one instant.

#include <atomic>

#include "seams/run_here.hpp"

namespace weft {
namespace {

constexpr HostId kHosts = 4;

/// The options with which a test builds the barrier.
struct Manner {
  Picoseconds latency_ps = 0;
  bool asks_for_unison = true;
  bool posts_from_meeting = false;
} manner;

/// Host n arrives at 1,001 + 7n ns, all within one window. Once all have, each sends to the next.
class Barrier final : public Source {
 public:
  explicit Barrier(const SourceContext& context) : prototype_(context.prototype) {
    for (HostId host = 0; host < kHosts; ++host) guests_.emplace_back(host, *this);
  }

  bool couples_hosts() const override { return false; }
  bool needs_unison(Picoseconds /*until_ps*/) const override {
    return manner.asks_for_unison && arrivals_ < kHosts;
  }
  std::vector<HostProgram*> host_programs() override {
    std::vector<HostProgram*> programs;
    for (Guest& guest : guests_) programs.push_back(&guest);
    return programs;
  }
  void attach(Runtime& runtime) override { runtime_ = &runtime; }
  std::optional<Message> next() override { return std::nullopt; }
  std::optional<std::int64_t> message_count() const override { return kHosts; }

 private:
  struct Guest final : HostProgram {
    Guest(HostId its_host, Barrier& its_barrier) : HostProgram(its_host), barrier(its_barrier) {}

    void attach(HostRuntime& its_runtime) override { runtime = &its_runtime; }
    void begin(HostRuntime& /*the same*/) override {
      runtime->at((1001 + 7 * host()) * kNanosecond, [this] {
        if (++barrier.arrivals_ == kHosts)
          runtime->meet(manner.latency_ps, [this] { barrier.open(); });
      });
    }

    Barrier& barrier;
    HostRuntime* runtime = nullptr;
  };

  void open() {
    for (Guest& guest : guests_) {
      Message message = prototype_;
      message.source = guest.host();
      message.destination = (guest.host() + 1) % kHosts;
      message.bytes = 100;
      if (manner.posts_from_meeting) runtime_->start(message);
      guest.runtime->at(runtime_->now(), [&guest, message] { guest.runtime->start(message); });
    }
  }

  Message prototype_;
  Runtime* runtime_ = nullptr;
  std::vector<Guest> guests_;
  std::atomic<HostId> arrivals_{0};
};

const Patterns::Entry kBarrierOfGuests("barrier_of_guests", [](SourceContext& context) {
  return std::make_unique<Barrier>(context);
});

std::vector<Picoseconds> starts_on(int threads) {
  RunPlan plan(Scenario::parse(R"(
    fabric.hosts = 4
    link.delay = "100ns"
    traffic.t.pattern = "barrier_of_guests")"));
  plan.threads = threads;
  Testbench bench("bench", std::move(plan));
  std::vector<Picoseconds> starts_ps;
  bench.on_flow_finished([&](const Flow& flow) { starts_ps.push_back(flow.message.start_ps); });
  run_alone(bench);
  return starts_ps;
}

class MeetingOnThreads : public testing::TestWithParam<int> {};

}  // namespace

TEST_P(MeetingOnThreads, TakesNoTimeInUnison) {
  EXPECT_EQ(starts_on(GetParam()), std::vector<Picoseconds>(kHosts, 1022 * kNanosecond));
}

TEST_P(MeetingOnThreads, NeedsNoUnisonAfterALinksLatency) {
  manner = {100 * kNanosecond, false};
  EXPECT_EQ(starts_on(GetParam()), std::vector<Picoseconds>(kHosts, 1122 * kNanosecond));
}

INSTANTIATE_TEST_SUITE_P(, MeetingOnThreads, testing::Values(1, 2, 4));

TEST(Meeting, IsRefusedIfOtherHostsMayHavePassedIt) {
  manner.asks_for_unison = false;
  EXPECT_THAT(error_of([] { starts_on(2); }), HasSubstr("say that it needs unison"));
}

TEST(Meeting, PostsOnlyThroughPrograms) {
  manner.posts_from_meeting = true;
  EXPECT_THAT(error_of([] { starts_on(1); }), HasSubstr("answer from a host program"));
}

}  // namespace weft
