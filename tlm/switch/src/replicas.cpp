#include "replicas.hpp"

#include <algorithm>

namespace weft {

void Replicas::store(const std::vector<Slot>& copies) {
  const Descriptor& first = pool_[copies.front()];
  const Slot stored = stored_.add({kNoSlot, copies.size(), first.egress_lane});
  Arrival& arrival = arrivals_[first.ingress];
  arrival.head_ps = first.head_ps;
  arrival.tail_ps = first.tail_ps;
  arrival.copies.clear();
  for (std::size_t place = 0; place < copies.size(); ++place) {
    Descriptor& copy = pool_[copies[place]];
    copy.reserve = EgressReserve::kCopy;
    copy.next = place + 1 < copies.size() ? copies[place + 1] : kNoSlot;
    shares_like(BufferClaim::of(copy)).push({stored, copy.head_ps});
    arrival.copies.push_back({copies[place], copy.egress});
  }
}

void Replicas::note_sent(const Descriptor& copy) {
  if (copy.head_ps == arrivals_[copy.ingress].head_ps) find_arriving(copy)->slot = kNoSlot;
}

void Replicas::note_dropped(const Descriptor& copy) {
  if (Arrival& arrival = arrivals_[copy.ingress]; copy.head_ps == arrival.head_ps)
    arrival.copies.erase(find_arriving(copy));
  Fifo<Share>& shares = shares_like(BufferClaim::of(copy));
  std::size_t place = 0;
  while (place < shares.size() && shares[place].head_ps != copy.head_ps) ++place;
  if (place == shares.size()) return;  // The copy was released when it crossed the crossbar.
  for (; place > 0; --place) std::swap(shares[place], shares[place - 1]);
}

std::optional<Lane> Replicas::release(const BufferClaim& copy) {
  const Slot slot = shares_like(copy).pop().stored;
  if (--stored_[slot].copies > 0) return std::nullopt;
  const Lane lane = stored_[slot].first_lane;
  stored_.remove(slot);
  return lane;
}

Fifo<Replicas::Share>& Replicas::shares_like(const BufferClaim& copy) {
  return shares_[std::uint64_t{copy.ingress} << 32U | std::uint64_t{copy.egress} << 16U |
                 std::uint64_t{copy.ingress_lane} << 8U | copy.egress_lane];
}

/// The copies are sorted by output port.
std::vector<Replicas::Copy>::iterator Replicas::find_arriving(const Descriptor& copy) {
  std::vector<Copy>& copies = arrivals_[copy.ingress].copies;
  return std::lower_bound(copies.begin(), copies.end(), copy.egress,
                          [](const Copy& each, PortId egress) { return each.egress < egress; });
}

}  // namespace weft
