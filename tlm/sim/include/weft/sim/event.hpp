#pragma once

#include <cstdint>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

/// An actor's place in the order of events: see EventPhase.
using ActorId = std::uint32_t;

/// Something that is to happen to an actor at a given time.
///
/// Events are ordered by (time, actor, port, kind, argument), never by when they were scheduled, so
/// a run repeats exactly. An argument may be a pool's slot number, which depends on the order in
/// which devices run. Two events that carry slots must therefore differ in another field.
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
  /// The actor defines the meaning of the kind and the argument.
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
  __uint128_t rank() const { return static_cast<__uint128_t>(count_of(time_ps_)) << 64 | rest_; }

  Picoseconds time_ps_ = 0;
  std::uint64_t rest_ = 0;
};

/// A view of events that are contiguous in memory.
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

/// Appends an event straight from registers. `push_back` would store the event's two halves on the
/// stack and at once load them as a whole, which stalls the processor.
inline void append(std::vector<Event>& events, Event event) { events.emplace_back() = event; }

}  // namespace weft
