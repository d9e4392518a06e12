#include <weft/base/settings.hpp>
#include <weft/transport/transport.hpp>

namespace weft {
namespace {

const ChoiceParameter kTransport = declare("hca.transport", "rdma",
                                           "The protocol between adapters. `rdma` has InfiniBand's "
                                           "RC, UC and UD, on either wire format.")
                                       .one_from(Transports::names);

}  // namespace

const Counter kRetransmitCounter("retransmits.packets",
                                 "Data packets and read requests sent again.");
const Counter kTimeoutCounter("retransmits.timeouts", "Acknowledgement timeouts.");
const Counter kDiscardCounter(
    "packets.discarded",
    "Data packets that arrived whole and were not taken: repeats, those beyond "
    "a gap, and those with no receive buffer.");

std::string transport_in(const Settings& settings) { return settings.get(kTransport); }

Condition transport_has_rdma_keys() {
  return {"hca.transport", {}, false, [] {
            return Transports::names_if(&TransportTraits::has_rdma_keys);
          }};
}

}  // namespace weft
