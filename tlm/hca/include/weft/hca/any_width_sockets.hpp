#pragma once

#include <tlm>

namespace weft {

// TLM-2.0 base-protocol sockets that bind to a socket of any bus width, or may stay unbound. The
// width does not matter to a model that moves whole PCIe requests. Call `bind` on these sockets and
// not on the other side, as in `dma.bind(memory.socket)`.

constexpr unsigned kNominalBusWidth = 32;

template <unsigned Width>
using InitiatorOfWidth =
    tlm::tlm_base_initiator_socket_b<Width, tlm::tlm_fw_transport_if<>, tlm::tlm_bw_transport_if<>>;
template <unsigned Width>
using TargetOfWidth =
    tlm::tlm_base_target_socket_b<Width, tlm::tlm_fw_transport_if<>, tlm::tlm_bw_transport_if<>>;

/// Binds an initiator socket to a target socket, whatever their bus widths.
template <class Initiator, class Target>
void bind_any_widths(Initiator& initiator, Target& target) {
  initiator.get_base_port().bind(target.get_base_interface());
  target.get_base_port().bind(initiator.get_base_interface());
}

/// Extends an initiator socket class so that it binds to a socket of any bus width.
template <class Socket>
class AnyWidth : public Socket {
 public:
  using Socket::bind;
  using Socket::Socket;
  using Socket::operator();

  template <unsigned Width>
  void bind(TargetOfWidth<Width>& target) {
    bind_any_widths(*this, target);
  }
  /// Binds hierarchically, to the initiator socket of an enclosing module.
  template <unsigned Width>
  void bind(InitiatorOfWidth<Width>& outer) {
    this->get_base_port().bind(outer.get_base_port());
    outer.get_base_export().bind(this->get_base_export());
  }
  template <unsigned Width>
  void operator()(TargetOfWidth<Width>& target) {
    bind(target);
  }
  template <unsigned Width>
  void operator()(InitiatorOfWidth<Width>& outer) {
    bind(outer);
  }
};

using AnyWidthInitiatorSocket =
    AnyWidth<tlm::tlm_initiator_socket<kNominalBusWidth, tlm::tlm_base_protocol_types, 1,
                                       sc_core::SC_ZERO_OR_MORE_BOUND>>;

/// An optional target socket that binds to an initiator socket of any bus width.
class AnyWidthTargetSocket
    : public tlm::tlm_target_socket<kNominalBusWidth, tlm::tlm_base_protocol_types, 1,
                                    sc_core::SC_ZERO_OR_MORE_BOUND> {
 public:
  using tlm_target_socket::bind;
  using tlm_target_socket::tlm_target_socket;
  using tlm_target_socket::operator();

  template <unsigned Width>
  void bind(InitiatorOfWidth<Width>& initiator) {
    bind_any_widths(initiator, *this);
  }
  template <unsigned Width>
  void operator()(InitiatorOfWidth<Width>& initiator) {
    bind(initiator);
  }
};

}  // namespace weft
