#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <weft/link/descriptor.hpp>

namespace weft {

/// Orders the packets that reach a stage at the same instant. Events arrive in port order, which
/// would always favour the lowest port. With this arbiter, each egress serves its inputs round
/// robin.
class RoundRobinArbiter {
 public:
  explicit RoundRobinArbiter(PortId ports) : ports_(ports), first_ingresses_(ports) {}

  void add(Slot slot) {
    if (first_ == kNoSlot) {
      first_ = slot;
    } else {
      others_.push_back(slot);
    }
  }

  /// Calls `take(slot)` for each packet, in round-robin order. `take` returns true if the packet
  /// succeeded, and may free the slot. The first success at each egress gives its ingress the
  /// lowest priority there.
  template <class Take>
  void serve(const PacketPool& pool, Take take) {
    if (first_ == kNoSlot) return;
    if (others_.empty()) {
      take(std::exchange(first_, kNoSlot));
    } else {
      serve_several(pool, take);
    }
  }

 private:
  template <class Take>
  [[gnu::noinline]] void serve_several(const PacketPool& pool, Take take) {
    others_.push_back(std::exchange(first_, kNoSlot));
    first_egress_ = static_cast<PortId>((first_egress_ + 1) % ports_);
    const auto rank = [&](Slot slot) {
      const Descriptor& descriptor = pool[slot];
      return std::pair(distance(first_egress_, descriptor.egress),
                       distance(first_ingresses_[descriptor.egress], descriptor.ingress));
    };
    std::sort(others_.begin(), others_.end(), [&](Slot a, Slot b) { return rank(a) < rank(b); });
    int settled_egress = -1;
    for (const Slot slot : others_) {
      const PortId ingress = pool[slot].ingress;
      const PortId egress = pool[slot].egress;
      if (take(slot) && egress != settled_egress) {
        first_ingresses_[egress] = static_cast<PortId>((ingress + 1) % ports_);
        settled_egress = egress;
      }
    }
    others_.clear();
  }

  int distance(int from, int to) const { return to >= from ? to - from : to + ports_ - from; }

  Slot first_ = kNoSlot;  ///< kept apart, since most packets have no competitor
  PortId ports_;
  PortId first_egress_ = 0;
  std::vector<Slot> others_;
  std::vector<PortId> first_ingresses_;  ///< the highest-priority ingress of each egress
};

}  // namespace weft
