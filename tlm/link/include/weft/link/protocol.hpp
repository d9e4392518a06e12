#pragma once

#include <systemc>
#include <tlm>
#include <tlm_utils/passthrough_target_socket.h>

#include <weft/wire/transfer.hpp>

namespace weft {

/// The TLM-2.0 protocol of one direction of a link, for InfiniBand and Ethernet alike.
///
/// A sender announces each frame with one call of `nb_transport_fw`, no later than the frame's
/// first bit leaves. The annotated delay says when that bit reaches the receiver, and
/// `Transfer::duration_ps` says how much later the last bit arrives. The receiver copies what it
/// needs and returns TLM_COMPLETED. A copy of a packet is self-contained, and neither side has
/// anything to free. Frames must not overlap. There is no backward path, blocking transport, DMI or
/// debug access.
///
/// A kAbort call stomps the CRC of the last packet that was announced. It has an annotated delay
/// like a frame, and must arrive before that packet's tail. The packet still takes its whole time
/// on the wire.
///
/// On a link of flits, a kGap call interrupts a packet, and must arrive before that packet's tail.
/// A packet of another lane may be sent in the gap. Credit updates may overlap packets.
struct LinkProtocol {
  using tlm_payload_type = Transfer;
  using tlm_phase_type = LinkPhase;
};

/// The bus width that TLM's sockets require. A link has no bus, so the value has no meaning.
constexpr unsigned kLinkSocketWidth = 32;

using LinkInitiatorSocket = tlm::tlm_initiator_socket<kLinkSocketWidth, LinkProtocol>;
using LinkTargetSocket = tlm::tlm_target_socket<kLinkSocketWidth, LinkProtocol>;
using LinkInterface = tlm::tlm_fw_transport_if<LinkProtocol>;

/// The base of any class that terminates a link. A derived class has only to implement
/// `nb_transport_fw`.
class LinkEndpoint : public LinkInterface, public tlm::tlm_bw_transport_if<LinkProtocol> {
 public:
  void b_transport(Transfer& /*transfer*/, sc_core::sc_time& /*delay*/) final {
    SC_REPORT_ERROR("weft/link", "a link has no blocking transport");
  }

  tlm::tlm_sync_enum nb_transport_bw(Transfer& /*transfer*/, LinkPhase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) final {
    SC_REPORT_ERROR("weft/link", "a link has no backward path");
    return tlm::TLM_COMPLETED;
  }

  bool get_direct_mem_ptr(Transfer& /*transfer*/, tlm::tlm_dmi& /*dmi*/) final { return false; }
  unsigned transport_dbg(Transfer& /*transfer*/) final { return 0; }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) final {}
};

/// References to the two sockets at one end of a link. They may be LinkSockets, or TLM's
/// convenience sockets in any module.
struct LinkSide {
  tlm::tlm_base_initiator_socket<kLinkSocketWidth, LinkInterface,
                                 tlm::tlm_bw_transport_if<LinkProtocol>>& tx;
  tlm::tlm_base_target_socket_b<kLinkSocketWidth, LinkInterface,
                                tlm::tlm_bw_transport_if<LinkProtocol>>& rx;
};

/// The two sockets of a port, named NAME_tx and NAME_rx.
struct LinkSockets {
  LinkSockets(const std::string& name, LinkEndpoint& endpoint)
      : tx((name + "_tx").c_str()), rx((name + "_rx").c_str()) {
    tx.bind(endpoint);
    rx.bind(endpoint);
  }

  // NOLINTNEXTLINE(google-explicit-constructor): these sockets are one side of a link
  operator LinkSide() { return {tx, rx}; }

  LinkInitiatorSocket tx;
  LinkTargetSocket rx;
};

/// Joins two ports in both directions.
inline void bind_link(const LinkSide& a, const LinkSide& b) {
  a.tx.bind(b.rx);
  b.tx.bind(a.rx);
}

}  // namespace weft

// TLM's simple target sockets convert between the base protocol's blocking and non-blocking calls,
// and a link has no blocking call. For LinkProtocol they are therefore specialised as the
// passthrough sockets, which have the same members.
namespace tlm_utils {

template <class Module, unsigned Width, class Types>
class simple_target_socket;
template <class Module, unsigned Width, class Types>
class simple_target_socket_tagged;

template <class Module, unsigned Width>
class simple_target_socket<Module, Width, weft::LinkProtocol>
    : public passthrough_target_socket<Module, Width, weft::LinkProtocol> {
  using passthrough_target_socket<Module, Width, weft::LinkProtocol>::passthrough_target_socket;
};

template <class Module, unsigned Width>
class simple_target_socket_tagged<Module, Width, weft::LinkProtocol>
    : public passthrough_target_socket_tagged<Module, Width, weft::LinkProtocol> {
  using passthrough_target_socket_tagged<Module, Width,
                                         weft::LinkProtocol>::passthrough_target_socket_tagged;
};

}  // namespace tlm_utils
