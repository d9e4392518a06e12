#include <weft/base/detail/stop_time.hpp>

namespace weft {
namespace {

const DurationParameter kStop = declare("stop", "none",
                                        "The simulated time at which the run ends, even if traffic "
                                        "has not finished. No run goes past 1000000s.")
                                    .between("1ps", "1000000s")
                                    .or_word("none");

}  // namespace

std::optional<Picoseconds> read_stop_time(const Settings& settings) { return settings.find(kStop); }

}  // namespace weft
