#include <weft/sim/actor.hpp>
#include <weft/sim/actor_turn.hpp>

namespace weft {

void Actor::take_turn(ActorTurn& turn) {
  for (std::vector<Event> events; turn.advance();) {
    events.assign(turn.events().begin(), turn.events().end());
    on_events(turn.now(), events);
  }
}

}  // namespace weft
