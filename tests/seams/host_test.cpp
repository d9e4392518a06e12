// A user's own adapter blocks, whole devices and whole network.

#include <weft/transport/path_selector.hpp>
#include <weft/transport/receiver_control.hpp>

#include "seams/run_here.hpp"

namespace weft {
namespace {

const Counter kAckedBytes("test.acked_bytes", "Bytes that a test's own block has been told of.");

class Rotating final : public PathSelector {
 public:
  explicit Rotating(const PathContext& context) : entropy_(context.entropy) {}
  std::uint16_t next_entropy(Picoseconds /*now*/) override { return ++entropy_; }
  void on_ack(const AckInfo& ack) override { acked_bytes += ack.acked_bytes; }

  static inline Bytes acked_bytes = 0;

 private:
  std::uint16_t entropy_;
};

const PathSelectors::Entry kRotating("rotating", PathSelectorScheme::of<Rotating>);

/// Tells each sender, with its first packet, to send at 50 Gb/s.
class Dictating final : public ReceiverControl {
 public:
  explicit Dictating(CnpSender& sender) : sender_(sender) {}
  void on_packet(const Connection& connection, const Packet& packet, Picoseconds /*now*/) override {
    if (packet.starts_message) sender_.send_cnp(connection.number, 50, 0, {});
    bytes_ += packet.payload_bytes;
  }
  void report(const BlockReport& report) const override { report.add(kAckedBytes, bytes_); }

 private:
  CnpSender& sender_;
  Bytes bytes_ = 0;
};

class Obeying final : public CongestionControl {
 public:
  void on_cnp(std::uint32_t gbps, Picoseconds /*now*/) override { rate_ = gbps * 1e9; }
  double rate(Picoseconds /*now*/) override { return rate_; }

 private:
  double rate_ = 100e9;
};

const CongestionSchemes::Entry kDictated("dictated", [](const Settings&) {
  CongestionScheme scheme{[](BitsPerSecond) { return std::make_unique<Obeying>(); }};
  scheme.make_receiver = [](CnpSender& sender, BitsPerSecond) {
    return std::make_unique<Dictating>(sender);
  };
  return scheme;
});

/// A device that has sockets, and ignores everything that arrives.
class Deaf final : public NodeModule, private LinkEndpoint {
 public:
  explicit Deaf(const sc_core::sc_module_name& name) : NodeModule(name) {}
  LinkSide sockets(PortId /*port*/) override { return sockets_; }
  DeviceSnapshot snapshot(const BlockReport& /*report*/) const override { return {}; }
  Activity activity() const override { return {}; }

 private:
  tlm::tlm_sync_enum nb_transport_fw(Transfer& /*transfer*/, LinkPhase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }

  LinkSockets sockets_{"port", *this};
};

DeviceModel deaf_model(const Settings& /*settings*/) {
  return {[](const NodeContext& context) { return std::make_unique<Deaf>(context.name); }};
}

const SwitchModels::Entry kDeafSwitch("deaf", deaf_model);
const HostModels::Entry kDeafHost("deaf", deaf_model);

/// Weft's adapter, with a configuration that the scenario does not give it.
const HostModels::Entry kSluggish("sluggish",
                                  [](const Settings&) {
                                    const auto config =
                                        std::make_shared<const HcaConfig>(HcaConfig::from(
                                            settings_of({{"hca.send_latency", "70ns"}})));
                                    const auto make = [config](const NodeContext& context) {
                                      return std::make_unique<Hca>(
                                          context.name, context.device, *config, context.ports,
                                          context.node, context.deliveries);
                                    };
                                    return DeviceModel{make, config->link_end()};
                                  },
                                  {{/*follows_config=*/false, /*has_processes=*/false}});

/// Every message takes a microsecond.
class FixedDelay final : public Network, private Actor {
 public:
  explicit FixedDelay(const NetworkContext& context)
      : context_(context),
        scheduler_(context.partitions.scheduler(0)),
        actor_(scheduler_.add(*this, EventPhase::kHosts)) {}

  const Flow& post(const Message& message, FlowIdentity /*identity*/) override {
    scheduler_.schedule({scheduler_.now() + kMicrosecond, actor_});
    return flows_.emplace_back(Flow{next_id_++, message, kMicrosecond});
  }
  void copy_in_server(const Message& /*message*/) override { ADD_FAILURE(); }
  void reserve_trees(TreeRequest request) override {
    request.on_answer({{}, "there are no switches"});
  }
  void release_trees(TreeId /*tree*/) override { ADD_FAILURE(); }
  std::int64_t unfinished_count() const override {
    return static_cast<std::int64_t>(flows_.size());
  }
  std::vector<Flow> unfinished_flows() const override { return flows_; }
  bool is_quiet() const override { return true; }
  std::vector<PortRef> path_of(const Flow& /*flow*/) const override { return {}; }
  Activity activity() const override { return {}; }
  NetworkSnapshot snapshot(Picoseconds now) const override {
    return NetworkSnapshot::idle(context_.plan, now);
  }
  BufferSnapshot buffer_snapshot(NodeId /*node*/) const override { return {}; }
  LaneSnapshot lane_snapshot(PortRef /*end*/, Lane /*lane*/) const override { return {}; }

 private:
  void on_events(Picoseconds now, const std::vector<Event>& /*events*/) override {
    for (Flow& flow : std::exchange(flows_, {})) {
      flow.finish_ps = now;
      flow.state = Flow::State::kCompleted;
      context_.observers[0]->on_delivered(
          {flow.message.group, flow.message.bytes, flow.message.start_ps, now}, now);
      context_.observers[0]->on_finished(flow);
    }
  }

  NetworkContext context_;
  Scheduler& scheduler_;
  ActorId actor_;
  std::vector<Flow> flows_;
  FlowId next_id_ = 0;
};

const Networks::Entry kFixedDelay("fixed_delay", [](const NetworkContext& context) {
  return std::make_unique<FixedDelay>(context);
});

}  // namespace

TEST(OwnPathSelector, SpreadsAConnectionAndHearsItsAcknowledgements) {
  const Metrics metrics = run_here(R"(
    fabric.topology = "leaf_spine"
    hca.paths = "rotating"
    traffic.t = { pattern = "flows", flows = [{ src = 0, dst = 15, size = "16MiB" }] })")
                              .metrics;
  EXPECT_LT(metrics.at("routing.imbalance"), 1.2);  // one path of four would make it 4
  EXPECT_EQ(metrics.at("retransmits.packets"), 0);
  EXPECT_EQ(Rotating::acked_bytes, 16 << 20);
}

TEST(OwnReceiverControl, SetsItsSendersRate) {
  const Metrics metrics = run_here(R"(
    hca.congestion = "dictated"
    traffic.t = { pattern = "flows", flows = [{ src = 1, dst = 0, size = "4MiB" }] })")
                              .metrics;
  EXPECT_NEAR(metrics.at("goodput_gbps"), 50 * 4096 / 4178.0, 0.2);
  EXPECT_EQ(metrics.at("test.acked_bytes"), 4 << 20);
}

TEST(OwnHostModel, CarriesMessagesWithItsOwnLinkEnd) {
  const Result result =
      run_here(kOnePacket + "override.h = { match = 'host1', hca.model = 'sluggish' }");
  // The packet is sent 70 ns late. Without that, its acknowledgement enters the switch at 638 ns.
  // The pipeline's 250 ns, a cable of 100 ns and the time of 86 B follow.
  EXPECT_DOUBLE_EQ(result.metrics.at("fct.max_ns"), 70 + 638 + 250 + 100 + 1.72);
}

TEST(OwnHostModel, MustBeAHostAdapter) {
  EXPECT_THAT(error_of([] { Testbench("bench", Scenario::parse("hca.model = 'deaf'")); }),
              HasSubstr("deaf is no HostAdapter"));
}

TEST(OwnSwitchModel, IsRefusedKeysAndLinksThatItCannotServe) {
  EXPECT_THAT(refusal_of_plan("switch = { model = 'deaf', buffer.size = '1MiB' }"),
              HasSubstr("the model deaf takes no notice"));
  EXPECT_THAT(refusal_of_plan("fabric.topology = 'leaf_spine'\noverride.s = { match = 'spine0', "
                              "switch = { model = 'deaf', clock = '2GHz' } }"),
              HasSubstr("the model deaf takes no notice"));
  EXPECT_EQ(refusal_of_plan("fabric.topology = 'leaf_spine'\nswitch.clock = '2GHz'\noverride.s = { "
                            "match = 'spine0', switch.model = 'deaf' }"),
            "");
  EXPECT_THAT(refusal_of_plan("fabric.protocol = 'infiniband'\nswitch.model = 'deaf'"),
              HasSubstr("too few credits"));
}

TEST(OwnSwitchModel, CannotBeGivenAFaultWithoutWeftsPorts) {
  const Scenario scenario =
      Scenario::parse("switch.model = 'deaf'\nfault.f = { kind = 'link_down', host = 0 }");
  EXPECT_THAT(error_of([&] { Testbench("bench", scenario); }), HasSubstr("has ports of its own"));
}

TEST(OwnNetwork, RunsAScenariosTraffic) {
  const Metrics metrics = run_here("fidelity = 'fixed_delay'\n" + kOnePacket).metrics;
  EXPECT_EQ(metrics.at("fct.max_ns"), 1000);
  EXPECT_DOUBLE_EQ(metrics.at("goodput_gbps"), 4096 * 8 / 1000.0);
}

}  // namespace weft
