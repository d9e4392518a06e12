// A user's own modules on the link protocol.

#include <weft/fabric/fabric_plan.hpp>
#include <weft/link/link_checker.hpp>
#include <weft/switch/switch.hpp>

#include "support/testing.hpp"

namespace weft {
namespace {

/// A link endpoint that makes the calls that a test asks for, and records the calls that it gets.
class Probe : public sc_core::sc_module, public LinkEndpoint {
 public:
  explicit Probe(const sc_core::sc_module_name& name) : sc_module(name) {}

  void call(LinkPhase phase, Transfer transfer = {}) {
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    sockets.tx->nb_transport_fw(transfer, phase, delay);
  }

  tlm::tlm_sync_enum nb_transport_fw(Transfer& /*transfer*/, LinkPhase& phase,
                                     sc_core::sc_time& delay) override {
    calls.emplace_back(phase, from_sc_time(sc_core::sc_time_stamp() + delay));
    return tlm::TLM_COMPLETED;
  }

  LinkSockets sockets{"port", *this};
  std::vector<std::pair<LinkPhase, Picoseconds>> calls;
};

/// A generic two-port switch on 10G cables of no length, with a checker on its input.
struct LinkFixture {
  explicit LinkFixture(const char* forwarding)
      : plan(settings_of({{"fabric.hosts", "2"},
                          {"link.rate", "10Gbps"},
                          {"link.length", "0m"},
                          {"switch.forwarding", forwarding}})) {
    bind_link(sender.sockets, checker.side(0));
    bind_link(checker.side(1), device.port(1).sockets());
    bind_link(device.port(0).sockets(), receiver.sockets);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }

  void send_packet() {
    Transfer transfer{4178 * 800};
    transfer.packet.payload_bytes = 4096;
    transfer.packet.frame_bytes = 4158;
    sender.call(LinkPhase::kPacket, transfer);
  }

  void abort_after_2us() {
    sc_core::sc_start(2, sc_core::SC_US);
    sender.call(LinkPhase::kAbort);
    sc_core::sc_start();
  }

  FabricPlan plan;
  EventWheel wheel{"wheel"};
  PacketPool packets;
  PayloadPool cargo;
  Switch device{"switch",
                {wheel, plan.link, packets, cargo},
                plan.switch_config(2),
                plan.ports_of(2),
                plan.routes[0]};
  LinkChecker checker{"checker", plan.link, plan.ports_of(1)[0]};
  Probe sender{"sender"};
  Probe receiver{"receiver"};
};

}  // namespace

TEST(LinkProtocol, AnAbortFollowsAPacketThatHasCutThrough) {
  LinkFixture rig("cut_through");
  rig.send_packet();
  rig.abort_after_2us();
  EXPECT_THAT(rig.receiver.calls,
              ElementsAre(std::pair(LinkPhase::kPacket, (52 + 250) * kNanosecond),
                          std::pair(LinkPhase::kAbort, 2050 * kNanosecond)));
}

TEST(LinkProtocol, AStoredPacketThatIsAbortedGoesNoFurther) {
  LinkFixture rig("store_and_forward");
  rig.send_packet();
  rig.abort_after_2us();
  EXPECT_THAT(rig.receiver.calls, ElementsAre());
  EXPECT_EQ(rig.device.port(1).counters().dropped(DropCause::kLinkLoss), 1);
}

TEST(LinkProtocol, TheCheckerRaisesAnErrorOnAViolation) {
  LinkFixture rig("cut_through");
  rig.send_packet();
  EXPECT_THAT(error_of([&] { rig.send_packet(); }),
              HasSubstr("checker, side 0, at 0.000 ns: a frame overlaps"));
}

}  // namespace weft
