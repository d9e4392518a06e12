#include <systemc>

#include <weft/harness/finding_reporter.hpp>

namespace weft {

void FindingReporter::report(const Findings& findings) {
  static const std::set<std::string> kWarningKinds{"drops", "loop", "stall", "violation",
                                                   "warning"};
  for (const Finding& finding : findings) {
    const std::string message =
        finding.where.empty() ? finding.message : finding.where + ": " + finding.message;
    if (is_muted_ || !reported_.insert(message).second) continue;
    const std::string type = "weft/finding/" + finding.kind;
    if (kWarningKinds.count(finding.kind) == 0) {
      SC_REPORT_INFO_VERB(type.c_str(), message.c_str(), sc_core::SC_HIGH);
      continue;
    }
    // A program that makes every warning fatal means the kernel's warnings, and checks findings
    // through its Result. So findings are only displayed, unless their type has actions of its own.
    const sc_core::sc_actions chosen = sc_core::sc_report_handler::set_actions(
        type.c_str(), sc_core::SC_LOG | sc_core::SC_DISPLAY);
    if (chosen != sc_core::SC_UNSPECIFIED)
      sc_core::sc_report_handler::set_actions(type.c_str(), chosen);
    SC_REPORT_WARNING(type.c_str(), message.c_str());
  }
}

}  // namespace weft
