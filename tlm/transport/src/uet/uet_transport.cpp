// Ultra Ethernet Transport (UET), registered as the value `uet` of `hca.transport`.

#include <weft/base/error.hpp>

#include "endpoints.hpp"
#include "rdma_transport.hpp"

namespace weft::uet {
namespace {

const Counter kDerivedWindow("congestion.max_window_bytes",
                             "The maximum window that Ultra Ethernet derives from the base round "
                             "trip, at the adapter where it is largest.",
                             Counter::Kind::kPeak);
const Counter kNacks("retransmits.trimmed",
                     "Packets that a NACK reported as trimmed to an Ultra Ethernet sender.");
const Counter kInferred(
    "retransmits.inferred",
    "Packets that Ultra Ethernet's senders inferred to be lost, from reordering or from a probe.");
const Counter kProbes("retransmits.probes",
                      "Probes that Ultra Ethernet's senders sent because no ACK had come.");

class UltraEthernetTransport final : public TransportLayer {
 public:
  UltraEthernetTransport(const TransportContext& context, std::shared_ptr<const Config> config)
      : shared_{context, std::move(config),
                nominal_bytes(context.framing, context.framing.largest_frame_bytes())},
        datagrams_(context, std::make_shared<const RdmaTransport::Config>()) {
    if (context.base_round_trip_ps > 0 && context.framing.header_sizes) return;
    throw std::invalid_argument(
        "without a FabricPlan, Ultra Ethernet needs a LinkConfig that has been given "
        "base_round_trip_ps, and its framing from framing_in");
  }

  std::unique_ptr<Endpoint> make_endpoint(EndpointOwner& owner,
                                          const QueuePairOptions& options) override {
    if (options.transport == ServiceType::kDatagram)
      return datagrams_.make_endpoint(owner, options);
    if (options.transport == ServiceType::kUnreliable)
      throw std::invalid_argument("Ultra Ethernet has no unreliable connections");
    if (options.mode == DeliveryMode::kIdempotent)
      return make_idempotent_endpoint(shared_, owner, options);
    return make_reliable_endpoint(shared_, granter_, owner, options);
  }

  void on_timer(Picoseconds now) override { granter_.on_timer(now); }

  void report(const BlockReport& report) const override {
    const TransportContext& context = shared_.context;
    report.add(kDerivedWindow, context.control_context(true, shared_.packet_bytes)
                                   .max_window_bytes(context.base_round_trip_ps));
    report.add(kNacks, shared_.nacks);
    report.add(kInferred, shared_.inferred_losses);
    report.add(kProbes, shared_.probes);
    datagrams_.report(report);
  }

 private:
  Shared shared_;
  CreditGranter granter_{shared_};
  /// Unreliable unordered delivery (UUD) differs from RDMA's datagrams only in its headers, and the
  /// framing supplies those.
  RdmaTransport datagrams_;
};

TransportScheme read_scheme(const Settings& settings) {
  return {[config = std::make_shared<const Config>(Config::from(settings))](
              const TransportContext& context) {
    return std::make_unique<UltraEthernetTransport>(context, config);
  }};
}

void check_message(const Message& message) {
  if (message.is_atomic())
    throw ValueError(
        "Weft's Ultra Ethernet has no atomics: its targets keep no results for repeats",
        R"(set fabric.protocol = "roce" or "infiniband")");
  if (message.transport == ServiceType::kUnreliable)
    throw ValueError("Ultra Ethernet has no unreliable connections",
                     R"(set transport = "rud", "rod", "rudi" or "uud")");
  if (message.mode == DeliveryMode::kIdempotent && message.operation == Operation::kSend)
    throw ValueError("a send cannot be repeated, and RUDI may deliver a packet twice",
                     R"(set op = "write", or transport = "rud")");
}

const Transports::Shipped kUet("uet", read_scheme,
                               {{},
                                check_message,
                                /*joins_trees=*/false,
                                /*has_rdma_keys=*/true,
                                /*has_delivery_modes=*/true,
                                wire_in});

}  // namespace
}  // namespace weft::uet
