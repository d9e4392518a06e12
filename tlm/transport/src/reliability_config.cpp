#include <weft/base/settings.hpp>
#include <weft/transport/path_selector.hpp>
#include <weft/transport/reliability_config.hpp>
#include <weft/transport/transport.hpp>

namespace weft {
namespace {

Declaration rdma_key(const std::string& key, const std::string& default_text,
                     const std::string& description) {
  return declare(key, default_text, description).when(transport_has_rdma_keys());
}

Condition transport_has_one_recovery() {
  return {"hca.transport", {}, false, [] {
            return Transports::names_if([](const TransportTraits& traits) {
              return traits.has_rdma_keys && !traits.has_delivery_modes;
            });
          }};
}

const IntegerParameter kAckEvery =
    rdma_key("hca.ack_every", "1",
             "The number of packets per acknowledgement. The last packet of a message is always "
             "acknowledged. `auto` is the number of full packets that hold 16 KiB.")
        .between("1", "1000000")
        .or_word("auto")
        .default_when(fabric_is_ultra_ethernet(), "auto");

constexpr Bytes kAutoAckBytes = Bytes{16} * 1024;

const DurationParameter kAckTimeout =
    rdma_key("hca.ack_timeout", "67.108864ms",
             "How long a sender waits for an acknowledgement before it retransmits. The default is "
             "perftest's, 4.096 us x 2^14. `auto` is 15us plus six times the longest wait in a "
             "queue; where queues have no threshold, it allows up to two round trips for each "
             "host. Ultra Ethernet doubles the timeout at each retry.")
        .between("1ns", "1000s")
        .or_word("auto")
        .default_when(fabric_is_ultra_ethernet(), "auto");

const IntegerParameter kRetries =
    rdma_key(
        "hca.retries", "7",
        "The number of consecutive timeouts that a flow survives. The next timeout fails the flow.")
        .between("0", "1000")
        .default_when(fabric_is_ultra_ethernet(), "12");

const ChoiceParameter kRecovery =
    declare(
        "hca.recovery", "selective",
        "How a connection recovers from a loss. `go_back_n` retransmits everything from the lost "
        "packet on. `selective` accepts packets out of order, and retransmits only the lost ones.")
        .one_of({"go_back_n", "selective"})
        .when(transport_has_one_recovery())
        .default_when(paths_reorder(), "selective")
        .default_when("hca.spread", "packet", "selective");

const DurationParameter kReorderWindow =
    declare("hca.reorder_window", "1ms",
            "How long a packet may stay missing, after a later packet has arrived, before it "
            "counts as lost. Routing that keeps a flow in order needs no window.")
        .between("0us", "1000s")
        .default_when(paths_reorder(), "1ms")
        .default_when("hca.spread", "packet", "1ms")
        .when(transport_has_one_recovery())
        .when("hca.recovery", {"selective"});

const IntegerParameter kFirstSequence = rdma_key("hca.first_sequence", "0",
                                                 "The sequence number with which a connection "
                                                 "starts. It has 24 bits, or 32 in Ultra Ethernet.")
                                            .between("0", "4294967295");

const DurationParameter kRnrDelay =
    rdma_key("hca.rnr_delay", "10us", "How long a sender waits after a receiver-not-ready NAK.")
        .between("1ns", "1s");

const IntegerParameter kRnrRetries =
    rdma_key(
        "hca.rnr_retries", "unlimited",
        "The number of consecutive waits for a receiver that is not ready that a flow survives.")
        .between("0", "1000000")
        .or_word("unlimited");

const IntegerParameter kOutstandingReads =
    rdma_key("hca.outstanding_reads", "unlimited",
             "The maximum number of RDMA reads and atomics that a queue pair may have in progress.")
        .between("1", "1000000")
        .or_word("unlimited");

const IntegerParameter kReceiveQueue =
    rdma_key(
        "hca.receive_queue", "unlimited",
        "The number of receive buffers that the host keeps posted on each queue pair. A reliable "
        "send that finds none gets a receiver-not-ready NAK. An unreliable send is lost.")
        .between("1", "16777216")
        .or_word("unlimited");

const DurationParameter kRepostDelay =
    rdma_key("hca.repost_delay", "1us",
             "The time from a receive's completion until the host posts another receive.")
        .between("0ns", "1s")
        .unless("hca.receive_queue", {"unlimited"});

const ChoiceParameter kSpread =
    rdma_key("hca.spread", "queue_pair",
             "How an adapter with several ports uses them. With `queue_pair`, each queue pair "
             "stays on one port. With `packet`, each packet takes whichever port is free.")
        .one_of({"queue_pair", "packet"})
        .default_when(paths_reorder(), "packet");

}  // namespace

ReliabilityConfig ReliabilityConfig::from(const Settings& settings) {
  const std::optional<Picoseconds> timeout_ps = settings.find(kAckTimeout);
  return {settings.find(kAckEvery).value_or(
              divide_up(kAutoAckBytes, Framing::from(settings).mtu_bytes)),
          timeout_ps.value_or(0),
          settings.get(kRetries),
          settings.get(kRecovery) == "selective",
          settings.get(kReorderWindow),
          settings.get(kFirstSequence),
          settings.get(kRnrDelay),
          settings.find(kRnrRetries),
          settings.find(kOutstandingReads),
          settings.find(kReceiveQueue),
          settings.get(kRepostDelay),
          !timeout_ps,
          settings.get(kSpread) == "packet"};
}

}  // namespace weft
