#pragma once

#include <weft/link/protocol.hpp>
#include <weft/sim/partitions.hpp>

namespace weft {

/// One end of a link whose two ports are in different partitions. It serializes each frame and
/// mails it to the LinkCut at the other end. That one announces the frame after the next barrier,
/// which is still before the frame's arrival time.
class LinkCut final : public LinkEndpoint, private MailReader {
 public:
  /// `ingress_ps` is the ingress delay of the port at this end.
  LinkCut(Partitions& partitions, PartitionId partition, PayloadPool& payloads,
          Picoseconds ingress_ps);
  LinkCut(const LinkCut&) = delete;
  LinkCut& operator=(const LinkCut&) = delete;

  static void join(LinkCut& one, LinkCut& other);
  /// Passes the frames from the other end to `receiver`.
  void announce_to(LinkInterface& receiver) { receiver_ = &receiver; }

  tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                     sc_core::sc_time& delay) override;

 private:
  void read(Mailbox& mail) override;

  Partitions& partitions_;
  const Scheduler& scheduler_;
  PartitionId partition_;
  PartitionId far_partition_ = 0;
  LinkCut* far_ = nullptr;
  LinkInterface* receiver_ = nullptr;
  Picoseconds ingress_ps_;
  PayloadPool& payloads_;
};

}  // namespace weft
