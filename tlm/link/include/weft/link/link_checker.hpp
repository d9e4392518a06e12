#pragma once

#include <functional>
#include <string>

#include <weft/link/link_element.hpp>
#include <weft/link/link_rules.hpp>

namespace weft {

/// A protocol checker for a link. It passes every call on unchanged, and reports each call that
/// breaks the protocol. Bind it between two ports:
///
///     bind_link(one_port, checker.side(0));
///     bind_link(checker.side(1), other_port);
class LinkChecker : public LinkTap {
 public:
  using Reporter = std::function<void(const std::string& violation)>;

  /// `port` describes the port that is bound to side 0. Without a reporter, a violation is an
  /// SC_REPORT_ERROR.
  LinkChecker(const sc_core::sc_module_name& name, const LinkConfig& link, const PortConfig& port,
              Reporter reporter = {});

  /// Checks only the calls from side 0. Use it if a link element changes the frames before they
  /// reach side 1.
  void judge_only_side_0() { judges_side_1_ = false; }

 private:
  void observe(int from, LinkPhase phase, const Transfer& transfer,
               Picoseconds arrival_ps) override;
  void observe_return(int to, tlm::tlm_sync_enum status, Picoseconds arrival_ps) override;
  void report_violation(int side_index, Picoseconds time, const std::string& rule) const;

  LinkRules rules_;
  Reporter reporter_;
  bool judges_side_1_ = true;
};

}  // namespace weft
