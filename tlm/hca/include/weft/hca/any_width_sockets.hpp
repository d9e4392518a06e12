#pragma once

#include <tlm>

namespace weft {

// A width means nothing to a model that moves whole PCIe requests, so these optional sockets of the
// base protocol bind to a socket of any width. The call must be made on them:
// `dma.bind(memory.socket)`.

constexpr unsigned kNominalBusWidth = 32;

template <unsigned Width>
using InitiatorOfWidth =
    tlm::tlm_base_initiator_socket_b<Width, tlm::tlm_fw_transport_if<>, tlm::tlm_bw_transport_if<>>;
template <unsigned Width>
using TargetOfWidth =
    tlm::tlm_base_target_socket_b<Width, tlm::tlm_fw_transport_if<>, tlm::tlm_bw_transport_if<>>;

template <class Initiator, class Target>
void bind_any_widths(Initiator& initiator, Target& target) {
  initiator.get_base_port().bind(target.get_base_interface());
  target.get_base_port().bind(initiator.get_base_interface());
}

/// `Socket` is an initiator socket.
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
  /// To the socket of an enclosing module.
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
