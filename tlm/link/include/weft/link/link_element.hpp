#pragma once

#include <weft/link/node_module.hpp>

namespace weft {

/// A module in the middle of a link, such as a checker, a capture, a retimer or a piece of RTL. It
/// sees every frame in both directions. A frame that comes in on one side's `rx` goes out on the
/// other side's `tx`, by the rules in protocol.hpp. The element may change, delay or drop frames.
class LinkElement : public sc_core::sc_module {
 public:
  /// The sockets of side 0 or 1. Side 0 faces the first of the two devices in the link's name.
  virtual LinkSide sockets(int side) = 0;

  /// The element's packet counts. An element that holds, drops or makes packets must override this,
  /// or the audit fails. Count a dropped packet as consumed.
  virtual PacketAccount packets() const { return {}; }
  /// The element's progress. An element that holds packets for a long time must override this, or
  /// the wait is reported as a stall.
  virtual Activity activity() const { return {packets().held}; }
  /// Adds the element's own drops, pauses and marks to the counters of the ports on its two sides.
  /// A drop that is added here must not also be counted as consumed.
  virtual void add_counts(PortCounters& /*side0*/, PortCounters& /*side1*/) const {}
  virtual void report(const BlockReport& /*report*/) const {}

 protected:
  explicit LinkElement(const sc_core::sc_module_name& name) : sc_module(name) {}
};

/// A link element that only observes. It passes each call on at once, unchanged.
class LinkTap : public LinkElement {
 public:
  LinkSockets& side(int index) { return (index == 0 ? side0_ : side1_).sockets; }
  LinkSide sockets(int index) final { return side(index); }

 protected:
  using LinkElement::LinkElement;

  /// The device on side `from` announces a frame, whose first bit arrives at `arrival_ps`.
  virtual void observe(int from, LinkPhase phase, const Transfer& transfer,
                       Picoseconds arrival_ps) = 0;
  /// The device on side `to` has returned from that call.
  virtual void observe_return(int /*to*/, tlm::tlm_sync_enum /*status*/,
                              Picoseconds /*arrival_ps*/) {}

 private:
  struct Side : LinkEndpoint {
    Side(LinkTap& owner, int side_index)
        : tap(owner), index(side_index), sockets("side" + std::to_string(index), *this) {}

    tlm::tlm_sync_enum nb_transport_fw(Transfer& transfer, LinkPhase& phase,
                                       sc_core::sc_time& delay) override;

    LinkTap& tap;
    int index;
    LinkSockets sockets;
  };

  Side side0_{*this, 0};
  Side side1_{*this, 1};
};

}  // namespace weft
