#include <stdexcept>

#include <weft/link/event_wheel.hpp>
#include <weft/link/link_cut.hpp>

namespace weft {

template <>
struct Members<PayloadBlock> {
  template <class Value>
  static auto of(Value& block) {
    auto& [header, bytes, transport_header, pkey, is_only_for_pkey] = block;
    return std::tie(header, bytes, transport_header, pkey, is_only_for_pkey);
  }
};

namespace {

/// One call on a link, without the packet's payload block. The block follows in the mail, if there
/// is one.
struct MailedFrame {
  Picoseconds arrival_ps;
  Picoseconds duration_ps;
  PacketHeaders headers;
  CreditUpdate credit;
  PauseFrame pause;
  std::uint32_t link_sequence;
  CreditTotal total;
  PacketGap gap;
  bool is_replay;
  bool has_payload;
  LinkPhase phase;
};

}  // namespace

LinkCut::LinkCut(Partitions& partitions, PartitionId partition, PayloadPool& payloads,
                 Picoseconds ingress_ps)
    : partitions_(partitions),
      scheduler_(partitions.scheduler(partition)),
      partition_(partition),
      ingress_ps_(ingress_ps),
      payloads_(payloads) {}

void LinkCut::join(LinkCut& one, LinkCut& other) {
  one.far_ = &other;
  one.far_partition_ = other.partition_;
  other.far_ = &one;
  other.far_partition_ = one.partition_;
}

tlm::tlm_sync_enum LinkCut::nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                            sc_core::sc_time& delay) {
  const auto& [duration_ps, packet, credit, pause, link_sequence, is_replay, total, gap] = transfer;
  Mailbox& mail = partitions_.mail(partition_, far_partition_, *far_);
  mail.put(MailedFrame{scheduler_.kernel_time() + from_sc_time(delay), duration_ps, packet, credit,
                       pause, link_sequence, total, gap, is_replay,
                       static_cast<bool>(packet.payload), phase});
  if (packet.payload) mail.put(*packet.payload);
  return tlm::TLM_COMPLETED;
}

void LinkCut::read(Mailbox& mail) {
  MailedFrame frame;
  mail.take(frame);
  Transfer transfer{frame.duration_ps, {},          frame.credit, frame.pause, frame.link_sequence,
                    frame.is_replay,   frame.total, frame.gap};
  static_cast<PacketHeaders&>(transfer.packet) = frame.headers;
  if (frame.has_payload) mail.take((transfer.packet.payload = payloads_.make()).edit());

  if (frame.arrival_ps + ingress_ps_ < partitions_.earliest_mail_time())
    throw std::logic_error("a frame crossed between partitions in less than its link's latency");
  sc_core::sc_time delay = link_delay(frame.arrival_ps - scheduler_.kernel_time());
  receiver_->nb_transport_fw(transfer, frame.phase, delay);
}

}  // namespace weft
