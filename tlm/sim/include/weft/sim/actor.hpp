#pragma once

#include <array>
#include <vector>

#include <weft/sim/event.hpp>
#include <weft/sim/footprint.hpp>

namespace weft {

class ActorTurn;

/// The order of actors within one instant. Actors run in the order of their phases. Within a phase
/// they run in the order of their numbers, which come from the plan.
enum class EventPhase : std::uint8_t {
  kControl,        ///< requests between devices or hosts that need no packet
  kTraffic,        ///< posts messages, before their adapters' events of the same instant
  kEarlyMeetings,  ///< see Partitions::meet
  kHostPrograms,
  kFaults,  ///< changes links and routes before any device uses them
  kNvlink,
  /// The next two phases are for callbacks that host programs request when they are notified of a
  /// message. kAfterHost runs between one host's events and the next host's.
  kAfterNvlink,
  kAfterHost,
  kHosts,        ///< in order of host
  kSwitches,     ///< in order of switch
  kModules,      ///< link elements, and whatever else a user adds
  kHostSockets,  ///< in order of host
  kLateMeetings,
};

/// The maximum number of actors in each phase.
constexpr std::array<ActorId, 13> kActorsInPhase{1 << 10, 1 << 10, 1 << 10, 1 << 10, 1 << 10,
                                                 1 << 10, 1 << 10, 1 << 10, 1 << 18, 1 << 15,
                                                 1 << 18, 1 << 18, 1 << 10};

/// The ActorId of a phase's actor number 0.
constexpr ActorId first_actor_of(EventPhase phase) {
  ActorId first = 0;
  for (std::size_t earlier = 0; earlier < static_cast<std::size_t>(phase); ++earlier)
    first += kActorsInPhase[earlier];
  return first;
}

static_assert(first_actor_of(EventPhase::kLateMeetings) + kActorsInPhase.back() <=
              1U << Event::kActorBits);

/// Which part of its state an actor should prefetch. Each step follows pointers in the memory that
/// the step before has fetched.
enum class PrefetchStep : std::uint8_t { kFirstStep, kSecondStep, kThirdStep, kAfterFootprint };

/// Anything that receives events from a Scheduler, such as a device.
class Actor {
 public:
  virtual ~Actor() = default;

  /// Receives all of the actor's events for one instant in one call, so that the actor can treat
  /// them as simultaneous.
  virtual void on_events(Picoseconds now, const std::vector<Event>& events) = 0;
  /// Receives all of a time window's events, if the actor is decoupled (see
  /// Scheduler::decouple_switches). The default passes each instant's events to `on_events`.
  virtual void take_turn(ActorTurn& turn);

  /// Prefetches the state that some coming events will use. Without this, a large fabric would
  /// spend most of its time waiting for memory. It is called once per step, as the events come
  /// nearer, and must change nothing.
  virtual void prefetch_for(const Event* /*events*/, std::size_t /*count*/,
                            PrefetchStep /*step*/) const {}
  /// Lists the memory that a decoupled actor uses. Before a turn with many events, all of that
  /// memory is prefetched, and `prefetch_for` is called only with the step `kAfterFootprint`.
  virtual void survey(Footprint& /*footprint*/) const {}
  /// The array that the arguments of the actor's events index, so that its items can be prefetched.
  virtual ItemArray items() const { return {}; }
};

}  // namespace weft
