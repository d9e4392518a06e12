// A collective library of a user's own, written against the public header alone.

#include <weft/traffic/collective_library.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

/// After 5 us, rank 0 writes the buffer to every other rank.
class FanOut final : public CollectiveRun {
 public:
  explicit FanOut(Setup setup)
      : CollectiveRun(std::move(setup)), has_landed_(this->setup().memberships.size()) {}

  void begin(Rank rank) override {
    if (rank != 0) return has_landed_[rank] != 0 ? finish(rank) : void();
    at(0, host_of(0).runtime->now() + 5 * kMicrosecond, [this] {
      for (Rank peer = 1; peer < setup().communicator.ranks(); ++peer) {
        Message message = message_between(0, peer, 0);
        message.bytes = setup().call.bytes;
        host_of(0).runtime->start(message);
      }
    });
  }
  void on_sent(Rank sender, const Message& /*message*/) override {
    if (++sent_ == setup().communicator.ranks() - 1) finish(sender);
  }
  void on_received(Rank receiver, const Message& /*message*/) override {
    has_landed_[receiver] = 1;
    if (has_entered(receiver)) finish(receiver);
  }

 private:
  std::vector<int> has_landed_;
  Rank sent_ = 0;
};

class FanOutLibrary final : public CollectiveLibrary {
 public:
  TreeGroups declare(const Communicator& /*communicator*/, const CollectiveCall& /*call*/,
                     const TrafficContext& /*fabric*/) override {
    return {};
  }
  std::shared_ptr<CollectiveRun> start(CollectiveRun::Setup setup) override {
    return std::make_shared<FanOut>(std::move(setup));
  }
  bool can_do(const std::string& /*algorithm*/, Collective collective) const override {
    return collective == Collective::kBroadcast;
  }
  CollectiveMethod method_of(const Communicator& /*communicator*/,
                             const CollectiveCall& /*call*/) const override {
    return {"fan_out"};
  }
  void forecast(const Communicator& /*communicator*/, const CollectiveCall& /*call*/,
                double /*count*/, const DemandSink& /*note*/) const override {}
};

const CollectiveLibraries::Entry kFanOut("mine",
                                         [](const SourceContext&, const CollectiveContext&) {
                                           return std::make_unique<FanOutLibrary>();
                                         },
                                         {{"fan_out"}});

}  // namespace

/// The second of two packets leaves one packet's time after the first.
TEST(LibrarySeam, AUsersLibraryRunsAJobsCalls) {
  const Result result = run_here(R"(
    fabric.hosts = 3
    link.delay = "100ns"
    traffic.t = { pattern = "broadcast", library = "mine", algorithm = "fan_out", size = 4096 })");
  EXPECT_EQ(result.metrics.at("flows.completed"), 2);
  EXPECT_NEAR(result.metrics.at("traffic.t.time_ns"), 5000 + kOnePacketNs + 83.88, 1);
}

}  // namespace weft
