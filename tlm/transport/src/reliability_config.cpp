#include <weft/base/settings.hpp>
#include <weft/transport/reliability_config.hpp>

namespace weft {
namespace {

const IntegerParameter kAckEvery =
    declare("hca.ack_every", "1",
            "Packets for each acknowledgement. The last of a message is always acknowledged.")
        .between("1", "1000000");

const DurationParameter kAckTimeout =
    declare("hca.ack_timeout", "67.108864ms",
            "How long a sender waits for an acknowledgement before it sends again. The default "
            "is perftest's, 4.096 us x 2^14.")
        .between("1ns", "1000s");

const IntegerParameter kRetries =
    declare("hca.retries", "7", "Timeouts in a row that a flow survives; the next one fails it.")
        .between("0", "1000");

const ChoiceParameter kRecovery =
    declare("hca.recovery", "selective",
            "After a loss, send everything again from the lost packet on; or place packets out of "
            "order, and send only the lost ones again.")
        .one_of({"go_back_n", "selective"})
        .default_when("switch.routing.policy", "static", "go_back_n")
        .default_when("switch.routing.policy", "ecmp", "go_back_n");

const DurationParameter kReorderWindow =
    declare("hca.reorder_window", "1ms",
            "How long a packet may be overtaken before it counts as lost. Routing that keeps a "
            "flow in order needs none.")
        .between("0us", "1000s")
        .default_when("switch.routing.policy", "static", "0us")
        .default_when("switch.routing.policy", "ecmp", "0us")
        .when("hca.recovery", {"selective"});

const IntegerParameter kFirstSequence =
    declare("hca.first_sequence", "0", "The 24-bit sequence number with which a connection starts.")
        .between("0", "16777215");

const DurationParameter kNotReadyDelay =
    declare("hca.rnr_delay", "10us", "How long a sender waits after a receiver-not-ready NAK.")
        .between("1ns", "1s");

const IntegerParameter kNotReadyRetries =
    declare("hca.rnr_retries", "unlimited", "Such waits in a row that a flow survives.")
        .between("0", "1000000")
        .or_word("unlimited");

const IntegerParameter kOutstandingReads =
    declare("hca.outstanding_reads", "unlimited",
            "RDMA reads that a queue pair may have in progress.")
        .between("1", "1000000")
        .or_word("unlimited");

}  // namespace

ReliabilityConfig ReliabilityConfig::from(const Settings& settings) {
  return {settings.get(kAckEvery),         settings.get(kAckTimeout),
          settings.get(kRetries),          settings.get(kRecovery) == "selective",
          settings.get(kReorderWindow),    settings.get(kFirstSequence),
          settings.get(kNotReadyDelay),    settings.find(kNotReadyRetries),
          settings.find(kOutstandingReads)};
}

}  // namespace weft
