#pragma once

#include <cstdint>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

using ClientId = std::uint32_t;
constexpr ClientId kMaxClients = ClientId{1} << 20;

/// Something that is to happen to a client. Events order by (time, client, port, kind, argument),
/// never by when they were scheduled, so a run repeats exactly. Slot numbers depend on the order in
/// which devices run, so two events that carry slots must differ in something else.
class Event {
 public:
  static constexpr int kArgumentBits = 28;

  /// A client and one of its ports.
  struct Address {
    Address(ClientId client, std::uint16_t port) : bits(client << 12 | port) {}
    std::uint16_t port() const { return static_cast<std::uint16_t>(bits & 0xFFF); }

    std::uint32_t bits;
  };

  Event() = default;
  /// The kind, 0 to 15, and the argument mean what the client wants them to.
  Event(Picoseconds time, ClientId client, std::uint16_t port, unsigned kind,
        std::uint32_t argument)
      : Event(time, Address(client, port), kind, argument) {}
  Event(Picoseconds time, Address address, unsigned kind, std::uint32_t argument)
      : time_ps_(time),
        rest_(std::uint64_t{address.bits} << 32 | kind << kArgumentBits | argument) {}

  Picoseconds time() const { return time_ps_; }
  ClientId client() const { return static_cast<ClientId>(rest_ >> 44); }
  std::uint16_t port() const { return static_cast<std::uint16_t>(rest_ >> 32 & 0xFFF); }
  unsigned kind() const { return static_cast<unsigned>(rest_ >> kArgumentBits & 0xF); }
  std::uint32_t argument() const { return rest_ & ((1U << kArgumentBits) - 1); }

  friend bool operator<(const Event& a, const Event& b) { return a.rank() < b.rank(); }
  friend bool operator>(const Event& a, const Event& b) { return b < a; }

 private:
  __uint128_t rank() const { return static_cast<__uint128_t>(time_ps_) << 64 | rest_; }

  Picoseconds time_ps_ = 0;
  std::uint64_t rest_ = 0;
};

/// As push_back, but straight from registers: that would store the event's halves and at once load
/// the whole, which stalls the processor.
inline void append(std::vector<Event>& events, Event event) { events.emplace_back() = event; }

/// What a client is to prefetch. Each step follows pointers in what the one before has fetched.
enum class Prefetch : std::uint8_t { kFirstStep, kSecondStep, kThirdStep };

class EventClient {
 public:
  /// How many cache lines of a client, from this base on, are fetched before it is warned.
  static constexpr std::size_t kHotLines = 4;

  virtual ~EventClient() = default;

  /// Gets all of its events for one instant together, so that it can treat them as simultaneous.
  virtual void on_events(Picoseconds now, const std::vector<Event>& events) = 0;

  // A large fabric would spend most of its time waiting for memory. These warn a client of its
  // events once for each step, as they come nearer. They must change nothing.
  virtual void prefetch_for(const Event& /*event*/, Prefetch /*step*/) const {}
  /// For a client that runs apart. Its turn's events are not yet known at the first step.
  virtual void prefetch_turn(const std::vector<Event>& /*events*/, Prefetch /*step*/) const {}
};

}  // namespace weft
