#pragma once

#include <set>
#include <string>

#include <weft/base/finding.hpp>

namespace weft {

/// Passes findings to SystemC's report handler, with the message type "weft/finding/KIND". Each
/// finding is reported only once.
///
/// Warnings, loops, drops, stalls and violations have the severity SC_WARNING. They are only logged
/// and displayed, unless you set other actions for their message types. All other findings are
/// SC_INFO, at the verbosity SC_HIGH.
class FindingReporter {
 public:
  void report(const Findings& findings);
  void mute() { is_muted_ = true; }

 private:
  std::set<std::string> reported_;
  bool is_muted_ = false;
};

}  // namespace weft
