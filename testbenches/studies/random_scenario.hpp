#pragma once

#include <cstdint>
#include <string>

namespace weft {

/// The text of a small, legal scenario that follows from the seed alone. Its expectations are its
/// scoreboard: it ends, no flow beats its best time or fails, a lossless fabric drops nothing, and
/// one that keeps to one path reorders nothing. The run itself checks conservation, verified data
/// and the link protocol.
std::string random_scenario(std::uint64_t seed);

}  // namespace weft
