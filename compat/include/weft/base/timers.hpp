#pragma once

#include <weft/base/stopwatch.hpp>
#include <weft/sim/timer.hpp>

namespace weft {

using Alarm = Timer;

}  // namespace weft
