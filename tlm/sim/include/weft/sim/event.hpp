#pragma once

#include <cstdint>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

/// An actor's place in the order of events: see EventPhase.
using ActorId = std::uint32_t;

/// Something that is to happen to an actor. Events order by (time, actor, port, kind, argument),
/// never by when they were scheduled, so a run repeats exactly. The numbers of a pool's slots
/// depend on the order in which devices run, so two events that carry slots must differ in
/// something else.
class Event {
 public:
  static constexpr int kActorBits = 20;
  static constexpr unsigned kKinds = 16;
  static constexpr int kArgumentBits = 28;

  /// An actor and one of its ports.
  struct Address {
    Address(ActorId actor, std::uint16_t port) : bits(actor << 12 | port) {}
    std::uint16_t port() const { return static_cast<std::uint16_t>(bits & 0xFFF); }

    std::uint32_t bits;
  };

  Event() = default;
  /// The kind and the argument mean what the actor wants them to.
  Event(Picoseconds time, ActorId actor, std::uint16_t port = 0, unsigned kind = 0,
        std::uint32_t argument = 0)
      : Event(time, Address(actor, port), kind, argument) {}
  Event(Picoseconds time, Address address, unsigned kind, std::uint32_t argument)
      : time_ps_(time),
        rest_(std::uint64_t{address.bits} << 32 | kind << kArgumentBits | argument) {}

  Picoseconds time() const { return time_ps_; }
  ActorId actor() const { return static_cast<ActorId>(rest_ >> (64 - kActorBits)); }
  std::uint16_t port() const { return static_cast<std::uint16_t>(rest_ >> 32 & 0xFFF); }
  unsigned kind() const { return static_cast<unsigned>(rest_ >> kArgumentBits & (kKinds - 1)); }
  std::uint32_t argument() const { return rest_ & ((1U << kArgumentBits) - 1); }

  friend bool operator<(const Event& a, const Event& b) { return a.rank() < b.rank(); }
  friend bool operator>(const Event& a, const Event& b) { return b < a; }

 private:
  __uint128_t rank() const { return static_cast<__uint128_t>(time_ps_) << 64 | rest_; }

  Picoseconds time_ps_ = 0;
  std::uint64_t rest_ = 0;
};

/// Some events that lie side by side.
class EventSpan {
 public:
  EventSpan() = default;
  EventSpan(const Event* begin, const Event* end) : begin_(begin), end_(end) {}
  explicit EventSpan(const std::vector<Event>& events)
      : EventSpan(events.data(), events.data() + events.size()) {}

  const Event* begin() const { return begin_; }
  const Event* end() const { return end_; }
  const Event& front() const { return *begin_; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }

 private:
  const Event* begin_ = nullptr;
  const Event* end_ = nullptr;
};

/// As push_back, but straight from registers: that would store the event's halves and at once load
/// the whole, which stalls the processor.
inline void append(std::vector<Event>& events, Event event) { events.emplace_back() = event; }

}  // namespace weft
