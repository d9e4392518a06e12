#pragma once

#include <set>
#include <string>

#include <weft/base/finding.hpp>

namespace weft {

/// Passes findings to SystemC's report handler, each one once, with the message type
/// "weft/finding/KIND".
///
/// Warnings, loops, drops, stalls and violations have the severity SC_WARNING. Unless you set the
/// actions of their types, they are displayed and no more. The rest are SC_INFO, at the verbosity
/// SC_HIGH.
class FindingReporter {
 public:
  void report(const Findings& findings);
  void mute() { is_muted_ = true; }

 private:
  std::set<std::string> reported_;
  bool is_muted_ = false;
};

}  // namespace weft
