#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <weft/hca/blocking_adapter.hpp>

namespace weft {

BlockingAdapter::BlockingAdapter(const sc_core::sc_module_name& name, int threads)
    : sc_module(name) {
  target.register_nb_transport_fw(this, &BlockingAdapter::forward);
  for (int thread = 0; thread < threads; ++thread) sc_core::sc_spawn([this] { serve(); });
}

tlm::tlm_sync_enum BlockingAdapter::forward(tlm::tlm_generic_payload& payload,
                                            tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::END_RESP) {
    response_ended_.notify(delay);
    return tlm::TLM_COMPLETED;
  }
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;  // an ignorable phase
  payload.acquire();
  requests_.push_back({&payload, sc_core::sc_time_stamp() + delay});
  request_arrived_.notify(sc_core::SC_ZERO_TIME);
  return tlm::TLM_ACCEPTED;
}

/// A request ends (END_REQ) when a thread takes it, so the initiator waits while all are busy.
void BlockingAdapter::serve() {
  while (true) {
    while (requests_.empty()) wait(request_arrived_);
    const auto [payload, time] = requests_.front();
    requests_.pop_front();
    if (time > sc_core::sc_time_stamp()) wait(time - sc_core::sc_time_stamp());

    tlm::tlm_phase phase = tlm::END_REQ;
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    target->nb_transport_bw(*payload, phase, delay);
    initiator->b_transport(*payload, delay);
    wait(delay);
    respond(*payload);
    payload->release();
  }
}

void BlockingAdapter::respond(tlm::tlm_generic_payload& payload) {
  responding_.lock();
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
  if (target->nb_transport_bw(payload, phase, delay) == tlm::TLM_ACCEPTED) {
    wait(response_ended_);
  } else if (delay != sc_core::SC_ZERO_TIME) {
    wait(delay);
  }
  responding_.unlock();
}

}  // namespace weft
