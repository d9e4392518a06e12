#pragma once

namespace weft {

/// Runs the whole `weft` program with these arguments, and returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace weft
