#pragma once

#include <array>
#include <string>

#include <weft/link/protocol.hpp>
#include <weft/sim/partitions.hpp>

namespace weft {

/// The middle of a link whose ends are in different partitions. It mails each frame as bytes, and
/// announces it on the other side at the next barrier, which is still before the frame arrives.
class LinkCut {
 public:
  struct Shore {
    PartitionId partition;
    PayloadPool& payloads;
    Picoseconds ingress_ps;  ///< of the port on this side
  };

  /// Its sockets become children of the module that is being constructed.
  LinkCut(const std::string& name, Partitions& partitions, const Shore& first, const Shore& second);
  LinkCut(const LinkCut&) = delete;
  LinkCut& operator=(const LinkCut&) = delete;

  LinkSide sockets(int side) { return ends_[side].sockets; }

 private:
  struct End final : LinkEndpoint {
    End(const std::string& name, Partitions& all, const Shore& its_shore);
    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override;
    void announce(Mailbox& mail);

    Partitions& partitions;
    Shore shore;
    Partitions::Address address;
    Partitions::Address far_address = 0;
    LinkSockets sockets;
  };

  std::array<End, 2> ends_;
};

}  // namespace weft
