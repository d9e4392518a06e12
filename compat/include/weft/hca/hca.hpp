#pragma once

#include <weft/base/released.hpp>
#include <weft/hca/dma_engine.hpp>
#include <weft/hca/pcie.hpp>
#include <weft/transport/requester.hpp>
#include <weft/transport/responder.hpp>

namespace weft {

class Hca;

template <>
struct ReleasedMembers<Hca> {
  void connect(QueuePairNumber number, Hca& peer, QueuePairNumber peer_number);
  void add_slow_spell(const SlowSpell& spell);
};

}  // namespace weft

#include_next <weft/hca/hca.hpp>

namespace weft {

inline void ReleasedMembers<Hca>::connect(QueuePairNumber number, Hca& peer,
                                          QueuePairNumber peer_number) {
  static_cast<Hca&>(*this).set_peer(number, peer.host(), peer_number);
  peer.set_peer(peer_number, static_cast<Hca&>(*this).host(), number);
}

inline void ReleasedMembers<Hca>::add_slow_spell(const SlowSpell& spell) {
  static_cast<Hca&>(*this).add_slowdown(spell);
}

}  // namespace weft
