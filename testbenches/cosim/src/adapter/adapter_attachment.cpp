// Puts RTL in the place of a host and its adapter (`block = "adapter"`).

#include <weft/base/detail/text.hpp>
#include <weft/wire/rdma_fields.hpp>

#include "design_requests.hpp"
#include "frames/frame_attachment.hpp"
#include "frames/frame_device.hpp"
#include "frames/frame_planning.hpp"
#include "host_requests.hpp"

namespace weft {
namespace {

const Metric kLandedBytes("rtl.landed_bytes",
                          "Bytes that RTL adapters have written to the memory of modelled hosts.");

bool is_request(Opcode opcode) {
  return traits_of(opcode).is_for_host && !is_read_response(opcode);
}

// The RTL adapter as a device. It translates queue pair numbers and PSNs between the model's
// packets and the design's frames, and checks the design against the transport's rules.
class AdapterDevice final : public FrameDevice, public HostAdapter {
 public:
  AdapterDevice(const NodeContext& context, FrameUnit& unit, AdapterSite& site)
      : FrameDevice(context.name, context.device, context.ports, unit),
        site_(site),
        deliveries_(context.deliveries),
        first_index_(context.plan.hca_config(context.node).reliability.first_index),
        design_requests_(site),
        host_requests_(site, context.deliveries) {}

  /// The model cannot post work to RTL. So a queue pair is opened here only for a peer, which must
  /// give its number.
  QueuePairNumber open(const QueuePairOptions& options) override {
    if (!options.number) throw cannot_post();
    host_requests_.open(*options.number, options);
    return *options.number;
  }
  void set_peer(QueuePairNumber number, HostId /*peer*/, QueuePairNumber peer_number) override {
    host_requests_.set_peer(number, peer_number);
  }
  void close(QueuePairNumber number) override { host_requests_.close(number); }
  bool is_open(QueuePairNumber number) const override { return host_requests_.is_open(number); }
  void post(QueuePairNumber /*number*/, WorkRequest /*work*/) override { throw cannot_post(); }
  Packet header_of(QueuePairNumber /*number*/) const override { throw cannot_post(); }
  bool has_reports() const override { return may_send() && !rtl_.has_failed(); }

 private:
  InputError cannot_post() const {
    return site_.table.settings().error(
        site_.table.key("device"),
        {fmt::format("host{} is RTL, which sends what it likes, and the traffic has a flow from it",
                     site_.host),
         "leave it out of the senders"});
  }

  bool begin_input(const FramePtr& inbound, Picoseconds /*now*/) override {
    Packet& packet = inbound->packet;
    RdmaFrame frame = frame_for(*inbound, link().framing);
    packet.sequence = wrap_sequence(packet.sequence - first_index_);
    const bool is_addressed = is_request(packet.opcode) ? host_requests_.address(frame, packet)
                                                        : design_requests_.address(frame, packet);
    const bool is_wanted = is_addressed || packet.has_bad_icrc || packet.is_corrupt;
    if (is_wanted) {
      inbound->octets = encode(std::move(frame));
    } else {
      consume();
    }
    return is_wanted;
  }

  void end_input(const InboundFrame& frame, Picoseconds now) override {
    const Packet& packet = frame.packet;
    if (!owes_frames()) note_progress();
    if (packet.is_corrupt || packet.has_bad_icrc)
      return drop(0, packet, packet.is_corrupt ? DropCause::kLinkLoss : DropCause::kIcrc);
    consume();
    if (is_request(packet.opcode)) host_requests_.on_taken(frame, now);
    if (is_read_response(packet.opcode))
      deliveries_.on_delivery(packet, frame.tail_ps, std::max(now, frame.tail_ps));
  }

  Departure judge(PortId /*port*/, const OutboundBytes& out) override {
    if (out.is_bad) return Departure::dropped(DropCause::kLinkLoss, true);
    const auto decoded = decode_packet(link().framing, out.octets);
    if (const auto* defect = std::get_if<Malformed>(&decoded)) return malformed(*defect);
    const auto& frame = std::get<RdmaFrame>(decoded);
    auto read = packet_from(frame, link(), unit_.hosts, payloads());
    if (const auto* defect = std::get_if<Malformed>(&read)) return malformed(*defect);
    auto& packet = std::get<Packet>(read);
    packet.sent_ps = out.head_ps;
    malformed_since_cycle_.reset();
    const PacketHeaders as_sent = packet;  // for messages, which quote the design's own numbers
    try {
      if (packet.has_bad_icrc || address(packet, frame))
        return Departure::sent(std::move(packet), true);
    } catch (const TransportBreach& breach) {
      rtl_.fail(fmt::format("{} has {}, which {}", unit_.design.ports.front().output->data().name(),
                            describe_packet(as_sent), breach.what()));
    }
    return {};
  }

  /// Drops a malformed frame. A design that sends nothing else would keep the run going for ever,
  /// so it is reported as stalled after `patience` cycles.
  Departure malformed(const Malformed& defect) {
    if (!malformed_since_cycle_) malformed_since_cycle_ = rtl_.cycle();
    if (const std::int64_t cycles = rtl_.cycle() - *malformed_since_cycle_;
        cycles >= unit_.options.patience_cycles) {
      rtl_.stall(fmt::format("it has sent only malformed frames for {}; of the last, {}",
                             counted(cycles, "cycle"), defect.reason));
    }
    return Departure::malformed(defect.reason, true);
  }

  // Gives a packet from the design the model's numbers. Returns false if its flow has ended. Throws
  // TransportBreach.
  bool address(Packet& packet, const RdmaFrame& frame) {
    if (packet.source != site_.host || packet.destination == site_.host)
      throw TransportBreach(fmt::format("is not from host{} to another", site_.host));
    if (frame.transport.atomic_eth || frame.transport.original_word)
      throw TransportBreach("cannot be checked, since the scoreboard of an adapter has no atomics");
    if (const Bytes mtu_bytes = link().framing.mtu_bytes;
        carries_data(packet.opcode) && !packet.ends_message && packet.payload_bytes != mtu_bytes) {
      throw TransportBreach(
          fmt::format("has {} B and is not its message's last, and link.mtu is {} B",
                      packet.payload_bytes, count_of(mtu_bytes)));
    }
    if (is_request(packet.opcode)) {
      design_requests_.address(packet, frame);
    } else if (host_requests_.address(packet, frame, scheduler().now())) {
      note_progress();
    } else {
      return false;
    }
    if (packet.opcode == Opcode::kCnp) return true;
    packet.sequence = wrap_sequence(packet.sequence + first_index_);
    if (!traits_of(packet.opcode).is_for_host)
      set_answer(packet, packet.sequence, message_number(packet));
    return true;
  }

  bool owes_frames() const override { return host_requests_.unanswered().has_value(); }

  void on_silence(std::int64_t /*since_cycle*/) override {
    if (const auto request = host_requests_.unanswered())
      stall("it has not answered " + describe_packet(*request) + " in {}");
  }

  /// A design that has answered requests, and made none, is assumed to have nothing of its own to
  /// send.
  bool may_send() const override {
    return unit_.design.ports.front().output &&
           (design_requests_.has_any() || !host_requests_.has_had_any()) &&
           cycles_since_frame() < unit_.options.patience_cycles;
  }

  AdapterSite& site_;
  DeliveryObserver& deliveries_;
  /// The PSN at which the fabric's queue pairs start. DesignRequests and HostRequests count PSNs
  /// from 0.
  std::int64_t first_index_;
  std::optional<std::int64_t> malformed_since_cycle_;
  DesignRequests design_requests_;
  HostRequests host_requests_;
};

class AdapterAttachment final : public FrameAttachment {
 public:
  AdapterAttachment(const RtlTable& table, const FabricPlan& plan)
      : FrameAttachment(table, plan),
        site_{table, table.device(plan.topology), {}},
        unit_(add_unit(site_.host)) {
    site_.listed = listed_queue_pairs(table, plan.topology, site_.host);
  }

  void amend(FabricPlan& plan) override {
    plan.replace_device(site_.host, [this](const NodeContext& context) {
      return std::make_unique<AdapterDevice>(context, unit_, site_);
    });
  }

  void attach(PacketNetwork& network) override {
    site_.adapter_of = [&network](HostId host) -> HostAdapter& {
      return dynamic_cast<HostAdapter&>(network.node(host));
    };
    site_.is_rtl = [&network](HostId host) {
      return dynamic_cast<const AdapterDevice*>(&network.node(host)) != nullptr;
    };
  }

  void offer_sources(const SourceBeginner& begin_source) override {
    site_.begin_source = [this, begin_source] {
      return begin_source(plan_.model_of(site_.host).own_source);
    };
  }

  void report(Result& result) const override {
    FrameAttachment::report(result);
    add_to_metric(result.metrics, kLandedBytes, 0);
    for (const auto& [host, memory] : site_.memories) {
      if (memory.landed_bytes() == 0) continue;
      add_to_metric(result.metrics, kLandedBytes, count_of(memory.landed_bytes()));
      const std::string file = table_.key(fmt::format("host{}.hex", host));
      result.files[file] = memory.as_hex();
      if (!memory.has_overflowed()) continue;
      result.findings.push_back(
          {"warning", table_.key(),
           fmt::format("host{} keeps only the first {} that the design wrote to; the rest reads as "
                       "zeros, and is not in {}",
                       host, counted(SparseMemory::kMaxPages, "page"), file)});
    }
  }

 private:
  AdapterSite site_;
  FrameUnit& unit_;
};

void plan_rtl_adapter(const RtlTable& table, FabricPlan& plan) {
  const NodeId node = table.device(plan.topology);
  if (!plan.topology.is_host(node))
    throw table.settings().error(table.key("device"), {"that is a switch", "name a host"});
  plan_rtl_node(table, node, plan);
}

const Attachments::Shipped kAdapterAttachment("adapter",
                                              [](const RtlTable& table, const FabricPlan& plan) {
                                                return std::make_unique<AdapterAttachment>(table,
                                                                                           plan);
                                              },
                                              {[] { return std::vector<std::string>{"adapter"}; },
                                               [](const Design&) { return true; },
                                               plan_rtl_adapter});

}  // namespace
}  // namespace weft
