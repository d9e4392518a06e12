// A user's own traffic source, which runs as a program on each host.

#include <weft/traffic/host_program.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

const Metric kReceived("test_received", "Messages that a test's programs were given.",
                       Metric::Scope::kSources);

/// Sends to the next host, and once that has completed lets the next host take its turn.
class Relay final : public HostProgram {
 public:
  Relay(const Message& message, Picoseconds signal_ps)
      : HostProgram(message.source), message_(message), signal_ps_(signal_ps) {}

  void begin(HostRuntime& runtime) override {
    if (host() == 0) runtime.start(message_);
  }
  void on_finished(HostRuntime& runtime, const Message& message, bool /*completed*/) override {
    if (message.destination != 0) runtime.signal(message.destination, /*word=*/0, signal_ps_);
  }
  void on_signal(HostRuntime& runtime, HostId /*sender*/, std::uint64_t /*word*/) override {
    runtime.start(message_);
  }
  void on_received(HostRuntime& /*runtime*/, const Message& /*message*/) override { ++received; }

  std::int64_t received = 0;

 private:
  Message message_;
  Picoseconds signal_ps_;
};

/// The bug that a test puts into the relay.
enum class Flaw : std::uint8_t { kNone, kHasty, kImpostor, kMissing };
Flaw flaw = Flaw::kNone;

/// A program on host 0 that wrongly posts a message from host 1.
class Impostor final : public HostProgram {
 public:
  Impostor() : HostProgram(0) {}
  void begin(HostRuntime& runtime) override { runtime.start({1, 0, 100}); }
};

class RelaySource final : public Source {
 public:
  explicit RelaySource(const SourceContext& context) {
    const HostId hosts = context.fabric.host_count();
    Message message = context.prototype;
    message.bytes = 4096;
    message.tells_receiver = true;
    for (; message.source < (flaw == Flaw::kMissing ? 1 : hosts); ++message.source) {
      message.destination = (message.source + 1) % hosts;
      relays_.emplace_back(message, flaw == Flaw::kHasty ? 99 * kNanosecond : kMicrosecond);
    }
  }

  bool couples_hosts() const override { return false; }
  std::vector<HostProgram*> host_programs() override {
    if (flaw == Flaw::kImpostor) return {&impostor_};
    std::vector<HostProgram*> programs;
    for (Relay& relay : relays_) programs.push_back(&relay);
    return programs;
  }

  std::optional<Message> next() override { return std::nullopt; }
  std::optional<std::int64_t> message_count() const override { return relays_.size(); }
  void report(const std::string& prefix, Metrics& metrics,
              std::vector<Table>& /*tables*/) const override {
    std::int64_t received = 0;
    for (const Relay& relay : relays_) received += relay.received;
    metrics.set(kReceived, received, prefix);
  }

 private:
  std::vector<Relay> relays_;
  Impostor impostor_;
};

const Patterns::Entry kRelay("relay", [](SourceContext& context) {
  return std::make_unique<RelaySource>(context);
});

Metrics run_relay(PartitionId partitions) {
  RunPlan plan(Scenario::parse(R"(
    fabric.hosts = 4
    link.delay = "100ns"
    traffic.t = { pattern = "relay", start = "5us" })"));
  plan.partitions = partitions;
  Testbench bench("bench", std::move(plan));
  return run_alone(bench).metrics;
}

class HostProgramsInPartitions : public testing::TestWithParam<PartitionId> {};

}  // namespace

TEST_P(HostProgramsInPartitions, SignalWithTheirStatedLatency) {
  const Metrics metrics = run_relay(GetParam());
  EXPECT_EQ(metrics.at("flows.completed"), 4);
  EXPECT_EQ(metrics.at("traffic.t.test_received"), 4);
  // After the start at 5 us come four round trips, which are equal to within a clock cycle, and
  // three signals of 1 us.
  EXPECT_NEAR(metrics.at("time.end_ns"), 5000 + 4 * (kOnePacketNs + 452 + 1.72) + 3 * 1000, 6);
}

INSTANTIATE_TEST_SUITE_P(, HostProgramsInPartitions, testing::Values(1, 2, 4));

TEST(HostProgram, MayNotSignalFasterThanALink) {
  flaw = Flaw::kHasty;
  EXPECT_THAT(error_of([] { run_relay(1); }), HasSubstr("state a latency of at least 100 ns"));
}

TEST(HostProgram, PostsOnlyFromItsOwnHost) {
  flaw = Flaw::kImpostor;
  EXPECT_THAT(error_of([] { run_relay(1); }), HasSubstr("its program on host0 posts from host1"));
}

TEST(HostProgram, FailsAsBadInputDoes) {
  flaw = Flaw::kImpostor;
  EXPECT_THROW(run_relay(2), InputError);
}

TEST(HostProgram, SignalsOnlyAHostThatHasOne) {
  flaw = Flaw::kMissing;
  EXPECT_THAT(error_of([] { run_relay(1); }), HasSubstr("signals host1, which has none"));
}

}  // namespace weft
