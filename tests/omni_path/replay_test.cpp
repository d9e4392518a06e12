// The replay of bad transfer packets.

#include <cmath>

#include <weft/link/link_element.hpp>

#include "fabrics.hpp"
#include "seams/run_here.hpp"

namespace weft::omni {
namespace {

std::string errors_on_host0(double bit_error_rate) {
  return fmt::format("fault.noise = {{ kind = 'link_errors', host = 0, bit_error_rate = {} }}\n",
                     bit_error_rate);
}

/// The time that a replay costs: the cable's round trip, 20 ns in the switch's output, and two
/// transfer packets.
double replay_ns(double delay_ns) { return 2 * delay_ns + 20 + 2 * 128 * kByteNs; }

/// Drops the first packet that comes to it.
class FirstDropper final : public LinkElement {
 public:
  explicit FirstDropper(const sc_core::sc_module_name& name) : LinkElement(name) {}
  LinkSide sockets(int side) override { return (side == 0 ? near_ : far_).sockets; }
  PacketAccount packets() const override { return {0, dropped_, 0}; }

 private:
  struct Way : LinkEndpoint {
    Way(const char* name, Way* far, std::int64_t* count)
        : other(far), dropped(count), sockets(name, *this) {}

    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override {
      if (phase == LinkPhase::kPacket && std::exchange(*dropped, 1) == 0) return tlm::TLM_COMPLETED;
      return other->sockets.tx->nb_transport_fw(transfer, phase, delay);
    }

    Way* other;
    std::int64_t* dropped;
    LinkSockets sockets;
  };

  std::int64_t dropped_ = 0;
  Way near_{"near", &far_, &dropped_};
  Way far_{"far", &near_, &dropped_};
};

const ElementModels::Entry kFirstDropper("first_dropper", [](const Settings&, const Names&) {
  return ElementModel{
      [](const ElementContext& context) { return std::make_unique<FirstDropper>(context.name); }};
});

}  // namespace

TEST(TransferReplay, CannotMendWhatAnElementDropsSoTheRunFails) {
  Testbench bench(
      "bench",
      Scenario::parse(kStar + Write{"t", 0, 1, 3 * 10'240}.toml() +
                      "element.e = { model = 'first_dropper', link = ['host0', 'switch0'] }"));
  bench.mute_reports();
  EXPECT_THAT(run_alone(bench).failures(),
              testing::Contains(HasSubstr("element_e dropped packets")));
}

TEST(TransferReplay, IsWhatLinkRetryAsksFor) {
  const std::string toml = kStar + Write{"t", 0, 1, 20 * 10'240}.toml() + errors_on_host0(2e-5);
  const auto asked = run(toml, {"link.retry=true"});
  EXPECT_GT(asked["link.replays"], 0);
  EXPECT_EQ(fct_ns(asked, "t"), fct_ns(run(toml), "t"));
}

TEST(TransferReplay, AnErrorCostsALinksRoundTripAndNothingIsRepeated) {
  constexpr int kPackets = 100;
  const std::string toml = kTwoLeaves + Write{"t", 0, 2, kPackets * 10'240}.toml();
  for (const double delay_ns : {10.0, 500.0}) {
    const std::vector<std::string> keys{fmt::format("link.delay={}ns", delay_ns)};
    const auto noisy = run(toml + errors_on_host0(2e-5), keys);
    EXPECT_EQ(noisy["drops.total"], 0);
    EXPECT_EQ(noisy["retransmits.packets"], 0);

    const double bad = 1 - std::pow(1 - 2e-5, 1'056);
    const double expected = kPackets * (10'240 + 32) / 128.0 * bad / (1 - bad);
    const double replays = noisy.port("host0", 0, "replays");
    EXPECT_NEAR(replays, expected, 3 * std::sqrt(expected));
    // In rare cases the last acknowledgement is corrupted too.
    EXPECT_NEAR(fct_ns(noisy, "t") - fct_ns(run(toml, keys), "t"), replays * replay_ns(delay_ns),
                6);
  }
}

TEST(TransferReplay, LossIsTheChanceThatAPacketIsHit) {
  constexpr int kPackets = 2'000;
  const auto result = run(kStar + Write{"t", 0, 1, kPackets * 2'048, 0, 0, 1, "uc"}.toml(),
                          {"link.mtu=2048", "link.loss=0.1"});
  EXPECT_EQ(result.port("host1", 0, "PortRcvPkts"), kPackets);
  const double expected = 2 * kPackets * -std::log(0.9);
  EXPECT_NEAR(result["link.replays"], expected, 3 * std::sqrt(expected));
}

TEST(TransferReplay, WithPreemptionGivesTheSameFilesInPartitions) {
  const Workspace workspace;
  workspace.write("s.toml", kTwoLeaves + R"(
    link = { loss = 0.3, check = true }
    traffic.large = { pattern = "shift", offset = 2, size = "100KiB", verify = true }
    traffic.small = { pattern = "bandwidth", size = 100, iterations = 100, outstanding = 4, priority = 1 })");
  ASSERT_EQ(workspace.shell("weft run s.toml --out a && weft run s.toml --out b --partitions 3")
                .exit_status,
            0);
  const auto result = workspace.results_in("a");
  EXPECT_GT(result["link.preemptions"], 0);
  EXPECT_EQ(result["data.checked_bytes"], 4 * 102'400);
  for (const std::string file : {"/flows.csv", "/ports.csv"})
    EXPECT_EQ(workspace.read("a" + file), workspace.read("b" + file));
}

TEST(TransferReplay, ExplainNamesIt) {
  const Workspace workspace;
  const std::string toml =
      kTwoLeaves + Write{"t", 0, 2, 20 * 10'240}.toml() + errors_on_host0(2e-5);
  const double replays = workspace.run(toml, {"link.delay=25ns"}).port("host0", 0, "replays");
  workspace.write("s.toml", toml + "link.delay = '25ns'");
  const auto json = test::flatten_json(workspace.shell("weft explain s.toml --json").out);
  EXPECT_EQ(json.at("/causes/0/cause"), "repeats");
  EXPECT_NEAR(std::stod(json.at("/causes/0/ns")), replays * replay_ns(25), 6);
}

}  // namespace weft::omni
