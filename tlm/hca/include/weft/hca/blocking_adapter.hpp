#pragma once

#include <deque>

#include <systemc>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <weft/hca/any_width_sockets.hpp>

namespace weft {

/// Connects a non-blocking initiator, such as an adapter's DMA socket, to a target that has only
/// `b_transport`.
///
/// Each of its threads makes one call at a time, so `threads` is the number of accesses that the
/// target can see at once. Weft does not add this module by itself, because SystemC threads are
/// slow and use much memory.
class BlockingAdapter : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<BlockingAdapter> target{"target"};
  AnyWidth<tlm_utils::simple_initiator_socket<BlockingAdapter>> initiator{"initiator"};

  explicit BlockingAdapter(const sc_core::sc_module_name& name, int threads = 16);

 private:
  struct Request {
    tlm::tlm_generic_payload* payload;
    sc_core::sc_time time;
  };

  tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay);
  void serve();
  void respond(tlm::tlm_generic_payload& payload);

  std::deque<Request> requests_;
  sc_core::sc_event request_arrived_;
  sc_core::sc_event response_ended_;
  sc_core::sc_mutex responding_{"responding"};
};

}  // namespace weft
