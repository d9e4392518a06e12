#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include <weft/switch/held_packet.hpp>

namespace weft {

/// Orders the packets that reach a stage at one instant. Events come in port order, which would
/// always favour the lowest port; here each egress takes its contenders round robin instead.
class Rotation {
 public:
  explicit Rotation(PortId ports) : ports_(ports), favoured_(ports) {}

  void add(Slot slot) { contenders_.push_back(slot); }

  /// Offers each contender in turn to `take`, which returns whether it got what it came for. An
  /// egress's first such packet moves its ingress to the back. `take` may free the slot.
  template <class Take>
  void serve(const PacketPool& pool, Take take) {
    if (contenders_.size() == 1) {
      take(contenders_.front());
    } else if (!contenders_.empty()) {
      serve_several(pool, take);
    }
    contenders_.clear();
  }

 private:
  template <class Take>
  void serve_several(const PacketPool& pool, Take take) {
    first_egress_ = (first_egress_ + 1) % ports_;
    const auto rank = [&](Slot slot) {
      const HeldPacket& held = pool[slot];
      return std::pair(distance(first_egress_, held.egress),
                       distance(favoured_[held.egress], held.ingress));
    };
    std::sort(contenders_.begin(), contenders_.end(),
              [&](Slot a, Slot b) { return rank(a) < rank(b); });
    int settled_egress = -1;
    for (const Slot slot : contenders_) {
      const PortId ingress = pool[slot].ingress;
      const PortId egress = pool[slot].egress;
      if (take(slot) && egress != settled_egress) {
        favoured_[egress] = static_cast<PortId>((ingress + 1) % ports_);
        settled_egress = egress;
      }
    }
  }

  int distance(int from, int to) const { return to >= from ? to - from : to + ports_ - from; }

  int ports_;
  int first_egress_ = 0;
  std::vector<PortId> favoured_;  ///< by egress
  std::vector<Slot> contenders_;
};

}  // namespace weft
