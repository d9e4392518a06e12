#pragma once

#include <algorithm>
#include <array>
#include <deque>

#include <weft/base/divider.hpp>
#include <weft/sim/event.hpp>

namespace weft {

/// Collects events, unsorted, in one pile per window of time. Windows start at multiples of their
/// length.
class WindowRing {
  struct Chunk {
    std::array<Event, 255> events;
    Chunk* next = nullptr;
  };

 public:
  static constexpr std::int64_t kWindows = 64;

  /// The events of one window, stored as a list of chunks.
  class Pile {
   public:
    template <class Visit>
    void for_each(Visit visit) const {
      for (const Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) {
        const Event* end = chunk == last_ ? tail_ : chunk->events.data() + chunk->events.size();
        for (const Event* event = chunk->events.data(); event != end; ++event) visit(*event);
      }
    }

   private:
    friend class WindowRing;

    Event* tail_ = nullptr;
    Event* end_ = nullptr;  ///< the end of the last chunk
    Picoseconds earliest_ps_ = kNever;
    Chunk* first_ = nullptr;
    Chunk* last_ = nullptr;
  };

  /// Sets the windows' length. The ring must be empty.
  void set_window(Picoseconds window_ps) { by_window_ = Divider(window_ps); }
  std::int64_t window_of(Picoseconds time) const { return by_window_.divide(time); }

  /// All events in the ring must lie within kWindows consecutive windows.
  void push(Event event) {
    const std::size_t place = place_of(window_of(event.time()));
    Pile& pile = piles_[place];
    if (pile.tail_ == pile.end_) extend(place);
    *pile.tail_++ = event;
    pile.earliest_ps_ = std::min(pile.earliest_ps_, event.time());
  }

  /// The time of the earliest event, or kNever. No event may be earlier than `window`.
  Picoseconds next_time(std::int64_t window) const;
  std::size_t size() const;

  /// Removes a window's events. The caller must then pass the pile to `give_back`.
  Pile take(std::int64_t window);
  void give_back(const Pile& pile);

 private:
  static std::size_t place_of(std::int64_t window) {
    return static_cast<std::size_t>(window) % kWindows;
  }
  [[gnu::noinline]] void extend(std::size_t place);

  Divider by_window_;
  std::uint64_t occupied_ = 0;
  /// the free list, newest first, since that chunk is likeliest to be in cache
  Chunk* spare_ = nullptr;
  std::array<Pile, kWindows> piles_{};
  std::deque<Chunk> chunks_;
};

}  // namespace weft
