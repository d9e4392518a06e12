#include <weft/link/event_wheel.hpp>
#include <weft/link/link_element.hpp>

namespace weft {

tlm::tlm_sync_enum LinkTap::Side::nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                                  sc_core::sc_time& delay) {
  const Picoseconds arrival_ps = from_sc_time(sc_core::sc_time_stamp() + delay);
  tap.observe(index, phase, transfer, arrival_ps);
  const tlm::tlm_sync_enum status = tap.side(1 - index).tx->nb_transport_fw(transfer, phase, delay);
  tap.observe_return(1 - index, status, arrival_ps);
  return status;
}

}  // namespace weft
