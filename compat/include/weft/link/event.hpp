#pragma once

#include <weft/sim/actor.hpp>

namespace weft {

using ClientId = ActorId;
using EventClient = Actor;

}  // namespace weft
