#include <weft/base/settings.hpp>
#include <weft/transport/transport.hpp>
#include <weft/wire/telemetry.hpp>

namespace weft {
namespace {

const ChoiceParameter kTransport =
    declare("hca.transport", "rdma",
            "The transport protocol between adapters. `rdma` is InfiniBand's RC, UC and UD, over "
            "InfiniBand or RoCEv2. `uet` is Ultra Ethernet Transport.")
        .one_from(Transports::names)
        .default_when(fabric_is_ultra_ethernet(), "uet");

}  // namespace

const Counter kRetransmitCounter("retransmits.packets",
                                 "Data packets and read requests sent again.");
const Counter kTimeoutCounter("retransmits.timeouts", "Acknowledgement timeouts.");
const Counter kDiscardCounter("packets.discarded",
                              "Data packets that arrived intact and were discarded: duplicates, "
                              "packets beyond a gap, and packets with no receive buffer.");

std::string transport_in(const Settings& settings) { return settings.get(kTransport); }

Framing framing_in(const Settings& settings) {
  Framing framing = Framing::from(settings);
  const TransportTraits& traits = Transports::traits(transport_in(settings));
  framing.transport_header_bytes = traits.header_bytes;
  if (traits.wire) framing.header_sizes = traits.wire(settings).sizes;
  if (congestion_traits_in(settings).uses_telemetry)
    framing.telemetry_bytes = Telemetry::kWireBytes;
  return framing;
}

Condition transport_has_rdma_keys() {
  return {"hca.transport", {}, false, [] {
            return Transports::names_if(&TransportTraits::has_rdma_keys);
          }};
}

}  // namespace weft
