#include <utility>

#include <fmt/format.h>

#include <weft/link/event_wheel.hpp>
#include <weft/link/link_checker.hpp>

namespace weft {

LinkChecker::LinkChecker(const sc_core::sc_module_name& name, const LinkConfig& link,
                         const PortConfig& port, Reporter reporter)
    : sc_module(name), rules_(link, port), reporter_(std::move(reporter)) {}

tlm::tlm_sync_enum LinkChecker::Side::nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                                      sc_core::sc_time& delay) {
  const Picoseconds arrival_ps = from_sc_time(sc_core::sc_time_stamp() + delay);
  if (const auto broken = checker.rules_.observe(index, phase, transfer, arrival_ps)) {
    checker.report(index, arrival_ps, *broken);
  }
  const tlm::tlm_sync_enum status =
      checker.side(1 - index).tx->nb_transport_fw(transfer, phase, delay);
  if (status != tlm::TLM_COMPLETED) {
    checker.report(1 - index, arrival_ps, "a receiver does not return TLM_COMPLETED");
  }
  return status;
}

void LinkChecker::report(int side_index, Picoseconds time, const std::string& rule) const {
  const std::string violation =
      fmt::format("{}, side {}, at {} ns: {}", name(), side_index, format_exact_ns(time), rule);
  if (reporter_) {
    reporter_(violation);
  } else {
    SC_REPORT_ERROR("weft/link", violation.c_str());
  }
}

}  // namespace weft
