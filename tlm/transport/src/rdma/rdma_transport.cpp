#include "rdma_transport.hpp"

#include <weft/base/settings.hpp>

#include "rdma_endpoint.hpp"

namespace weft {
namespace {

const Counter kClaimedAccumulators(
    "reduction.peak_bytes",
    "The maximum amount of `switch.reduction.memory` that one host had claimed at once. With less "
    "memory, the host would have had to wait.",
    Counter::Kind::kPeak);

const Counter kRepeatedAtomics(
    "atomics.repeated",
    "Atomic requests that reached their responder again, and were not executed again.");

const Resource kPostedReceives{
    Resource::Kind::kDelay,
    "the receiver's posted receives, for which it waited {} (see hca.receive_queue)", 20};
const Resource kReadLimit{Resource::Kind::kDelay,
                          "hca.outstanding_reads, which held a read back {}", 50};

void check_rdma_settings(const Settings& settings) {
  if (settings.holds_anywhere(fabric_is_ultra_ethernet())) {
    throw settings.error("hca.transport", {"RDMA's packets on Ethernet are RoCEv2",
                                           R"(remove the key, or set fabric.protocol = "roce")"});
  }
  const std::int64_t first = ReliabilityConfig::from(settings).first_index;
  if (first != wrap_sequence(first)) {
    throw settings.error("hca.first_sequence",
                         {"RDMA's sequence numbers have 24 bits", "use at most 16777215"});
  }
}

TransportScheme read_rdma(const Settings& settings) {
  check_rdma_settings(settings);
  const auto config = std::make_shared<const RdmaTransport::Config>(
      RdmaTransport::Config{congestion_scheme_in(settings), path_selector_in(settings)});
  return {[config](const TransportContext& context) {
    return std::make_unique<RdmaTransport>(context, config);
  }};
}

TransportTraits rdma_traits() {
  TransportTraits traits;
  traits.joins_trees = traits.has_rdma_keys = traits.multicasts = traits.has_atomics = true;
  return traits;
}

const Transports::Shipped kRdma("rdma", read_rdma, rdma_traits());

}  // namespace

RdmaTransport::RdmaTransport(const TransportContext& context, std::shared_ptr<const Config> config)
    : context_(context), config_(std::move(config)) {
  const CongestionScheme& congestion = config_->congestion;
  CnpSender& sender = *this;
  if (congestion.make_receiver) {
    receiver_.replace(congestion.make_receiver(sender, context.line_rate));
  } else if (congestion.notices) {
    receiver_.replace(std::make_unique<CnpGenerator>(*congestion.notices, sender));
  }
}

std::unique_ptr<Endpoint> RdmaTransport::make_endpoint(EndpointOwner& owner,
                                                       const QueuePairOptions& options) {
  return std::make_unique<RdmaEndpoint>(*this, owner, options);
}

const Framing& RdmaTransport::framing_for(const QueuePairOptions& options) {
  if (!options.is_multicast) return context_.framing;
  if (!multicast_framing_)
    multicast_framing_ = std::make_unique<Framing>(context_.framing.global());
  return *multicast_framing_;
}

void RdmaTransport::report(const BlockReport& report) const {
  report.add(kClaimedAccumulators,
             context_.counters.most_operands_ahead * context_.framing.mtu_bytes);
  report.add(kRepeatedAtomics, repeated_atomics_);
  report.offer(kPostedReceives,
               context_.counters.not_ready_naks * context_.reliability.not_ready_delay_ps);
  report.offer(kReadLimit, context_.counters.at_read_limit.elapsed(report.now()));
  if (receiver_) receiver_->report(report);
}

void RdmaTransport::send_cnp(QueuePairNumber number, std::uint32_t word, Picoseconds delay_ps,
                             std::optional<Priority> priority) {
  EndpointOwner* owner = context_.adapter.find_queue_pair(number);
  if (owner == nullptr) return;
  ++context_.counters.congestion_notices;
  Packet cnp = context_.framing.bare_packet(Opcode::kCnp);
  owner->connection().address(cnp);
  cnp.priority = priority.value_or(cnp.priority);
  cnp.transport_word = word;
  owner->send_control(std::move(cnp), delay_ps);
}

}  // namespace weft
