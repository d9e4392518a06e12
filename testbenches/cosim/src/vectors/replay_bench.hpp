#pragma once

#include <map>
#include <string>

#include "vector_log.hpp"

namespace weft {

/// The text of testbenches/cosim/replay_modules.sv.
extern const char* const kReplayModules;

/// Returns the files of a log, and a SystemVerilog bench that replays them. Their names begin with
/// `prefix`. If the design failed, the bench waits `patience_cycles` for the frames that the design
/// still held.
std::map<std::string, std::string> replay_files(const VectorLog& log, const std::string& prefix,
                                                std::int64_t patience_cycles);

}  // namespace weft
