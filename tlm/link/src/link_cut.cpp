#include <stdexcept>

#include <weft/link/event_wheel.hpp>
#include <weft/link/link_cut.hpp>

namespace weft {

template <>
struct Members<PayloadBlock> {
  template <class Value>
  static auto of(Value& block) {
    auto& [header, bytes, transport_header] = block;
    return std::tie(header, bytes, transport_header);
  }
};

LinkCut::LinkCut(const std::string& name, Partitions& partitions, const Shore& first,
                 const Shore& second)
    : ends_{{{name + "0", partitions, first}, {name + "1", partitions, second}}} {
  ends_[0].far_address = ends_[1].address;
  ends_[1].far_address = ends_[0].address;
}

LinkCut::End::End(const std::string& name, Partitions& all, const Shore& its_shore)
    : partitions(all),
      shore(its_shore),
      address(all.add_reader([this](Mailbox& mail) { announce(mail); })),
      sockets(name, *this) {}

tlm::tlm_sync_enum LinkCut::End::nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                                 sc_core::sc_time& delay) {
  const auto& [duration_ps, packet, credit, pause, link_sequence, is_replay] = transfer;
  const Picoseconds arrival_ps =
      partitions.scheduler(shore.partition).kernel_time() + from_sc_time(delay);
  Mailbox& mail = partitions.mail(shore.partition, far_address);
  mail.put(phase, arrival_ps, duration_ps, static_cast<const PacketHeaders&>(packet), credit, pause,
           link_sequence, is_replay, static_cast<bool>(packet.payload));
  if (packet.payload) mail.put(*packet.payload);
  return tlm::TLM_COMPLETED;
}

void LinkCut::End::announce(Mailbox& mail) {
  Transfer transfer;
  auto& [duration_ps, packet, credit, pause, link_sequence, is_replay] = transfer;
  LinkPhase phase{};
  Picoseconds arrival_ps = 0;
  PacketHeaders headers;
  bool has_payload = false;
  mail.take(phase, arrival_ps, duration_ps, headers, credit, pause, link_sequence, is_replay,
            has_payload);
  static_cast<PacketHeaders&>(packet) = headers;
  if (has_payload) mail.take((packet.payload = shore.payloads.make()).edit());

  const Scheduler& scheduler = partitions.scheduler(shore.partition);
  if (arrival_ps + shore.ingress_ps < scheduler.now())
    throw std::logic_error("a frame crossed between partitions in less than its link's latency");
  sc_core::sc_time delay = to_sc_time(arrival_ps - scheduler.kernel_time());
  sockets.tx->nb_transport_fw(transfer, phase, delay);
}

}  // namespace weft
