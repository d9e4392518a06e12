#pragma once

#include <functional>
#include <string>

#include <weft/link/link_rules.hpp>
#include <weft/link/protocol.hpp>

namespace weft {

/// Sits in a link, passes every call on unchanged, and reports those that break the protocol.
///
///     bind_link(one_port, checker.side(0));
///     bind_link(checker.side(1), other_port);
class LinkChecker : public sc_core::sc_module {
 public:
  using Reporter = std::function<void(const std::string& violation)>;

  /// `port` describes the port that is bound to side 0. Without a reporter, a violation is an
  /// SC_REPORT_ERROR.
  LinkChecker(const sc_core::sc_module_name& name, const LinkConfig& link, const PortConfig& port,
              Reporter reporter = {});

  LinkSockets& side(int index) { return (index == 0 ? side0_ : side1_).sockets; }

 private:
  struct Side : LinkEndpoint {
    Side(LinkChecker& owner, int side_index)
        : checker(owner), index(side_index), sockets("side" + std::to_string(index), *this) {}

    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override;

    LinkChecker& checker;
    int index;
    LinkSockets sockets;
  };

  void report(int side_index, Picoseconds time, const std::string& rule) const;

  LinkRules rules_;
  Reporter reporter_;
  Side side0_{*this, 0};
  Side side1_{*this, 1};
};

}  // namespace weft
