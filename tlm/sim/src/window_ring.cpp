#include <utility>

#include <weft/sim/window_ring.hpp>

namespace weft {

Picoseconds WindowRing::next_time(std::int64_t window) const {
  if (occupied_ == 0) return kNever;
  const std::uint64_t ahead = occupied_ >> place_of(window) << place_of(window);
  return piles_[__builtin_ctzll(ahead != 0 ? ahead : occupied_)].earliest_ps_;
}

std::size_t WindowRing::size() const {
  std::size_t count = 0;
  for (const Pile& pile : piles_) pile.for_each([&](const Event&) { ++count; });
  return count;
}

WindowRing::Pile WindowRing::take(std::int64_t window) {
  occupied_ &= ~(std::uint64_t{1} << place_of(window));
  return std::exchange(piles_[place_of(window)], {});
}

void WindowRing::give_back(const Pile& pile) {
  if (pile.last_ != nullptr) pile.last_->next = std::exchange(spare_, pile.first_);
}

void WindowRing::extend(std::size_t place) {
  Chunk* chunk = spare_ != nullptr ? std::exchange(spare_, spare_->next) : &chunks_.emplace_back();
  chunk->next = nullptr;
  Pile& pile = piles_[place];
  (pile.last_ != nullptr ? pile.last_->next : pile.first_) = chunk;
  pile.last_ = chunk;
  pile.tail_ = chunk->events.data();
  pile.end_ = pile.tail_ + chunk->events.size();
  occupied_ |= std::uint64_t{1} << place;
}

}  // namespace weft
