#include <utility>

#include <fmt/format.h>

#include <weft/link/link_checker.hpp>

namespace weft {

LinkChecker::LinkChecker(const sc_core::sc_module_name& name, const LinkConfig& link,
                         const PortConfig& port, Reporter reporter)
    : LinkTap(name), rules_(link, port), reporter_(std::move(reporter)) {}

void LinkChecker::observe(int from, LinkPhase phase, const Transfer& transfer,
                          Picoseconds arrival_ps) {
  if (from == 1 && !judges_side_1_) return rules_.trust(from, phase, transfer, arrival_ps);
  if (const auto broken = rules_.observe(from, phase, transfer, arrival_ps))
    report_violation(from, arrival_ps, *broken);
}

void LinkChecker::observe_return(int to, tlm::tlm_sync_enum status, Picoseconds arrival_ps) {
  if (status != tlm::TLM_COMPLETED)
    report_violation(to, arrival_ps, "a receiver does not return TLM_COMPLETED");
}

void LinkChecker::report_violation(int side_index, Picoseconds time,
                                   const std::string& rule) const {
  const std::string violation =
      fmt::format("{}, side {}, at {} ns: {}", name(), side_index, format_exact_ns(time), rule);
  if (reporter_) {
    reporter_(violation);
  } else {
    SC_REPORT_ERROR("weft/link", violation.c_str());
  }
}

}  // namespace weft
