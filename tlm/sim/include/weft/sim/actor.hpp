#pragma once

#include <array>
#include <vector>

#include <weft/sim/event.hpp>
#include <weft/sim/footprint.hpp>

namespace weft {

class ActorTurn;

/// At one instant, actors run in the order of their phases, and within a phase in the order of the
/// numbers that the plan gives them.
enum class EventPhase : std::uint8_t {
  kControl,        ///< what one device or host has asked of another, without packets
  kTraffic,        ///< posts messages, which are then there for their adapters' other events
  kEarlyMeetings,  ///< see Partitions::meet
  kHostPrograms,
  kFaults,  ///< changes links and routes before any device uses them
  kNvlink,
  /// These two are for the calls that programs ask for on hearing of a message. The second runs
  /// between one host's turn and the next's.
  kAfterNvlink,
  kAfterHost,
  kHosts,        ///< by host
  kSwitches,     ///< by switch
  kModules,      ///< link elements, and whatever else a user adds
  kHostSockets,  ///< by host
  kLateMeetings,
};

/// How many numbers each phase has.
constexpr std::array<ActorId, 13> kActorsInPhase{1 << 10, 1 << 10, 1 << 10, 1 << 10, 1 << 10,
                                                 1 << 10, 1 << 10, 1 << 10, 1 << 18, 1 << 15,
                                                 1 << 18, 1 << 18, 1 << 10};

constexpr ActorId first_actor_of(EventPhase phase) {
  ActorId first = 0;
  for (std::size_t earlier = 0; earlier < static_cast<std::size_t>(phase); ++earlier)
    first += kActorsInPhase[earlier];
  return first;
}

static_assert(first_actor_of(EventPhase::kLateMeetings) + kActorsInPhase.back() <=
              1U << Event::kActorBits);

/// What an actor is to prefetch. Each step follows pointers in what the one before has fetched.
enum class PrefetchStep : std::uint8_t { kFirstStep, kSecondStep, kThirdStep, kAfterFootprint };

/// Whatever has events.
class Actor {
 public:
  virtual ~Actor() = default;

  /// Gets all of its events for one instant together, so that it can treat them as simultaneous.
  virtual void on_events(Picoseconds now, const std::vector<Event>& events) = 0;
  /// A decoupled actor gets a window's instants in one call. This one gives each to `on_events`.
  virtual void take_turn(ActorTurn& turn);

  /// A large fabric would spend most of its time waiting for memory. This tells an actor of its
  /// next events once for each step, as they come nearer. It must change nothing.
  virtual void prefetch_for(const Event* /*events*/, std::size_t /*count*/,
                            PrefetchStep /*step*/) const {}
  /// For a decoupled actor. One that has many events in a turn has all that it has added here
  /// fetched, and then only the step `kAfterFootprint`.
  virtual void survey(Footprint& /*footprint*/) const {}
  virtual ItemArray items() const { return {}; }
};

}  // namespace weft
