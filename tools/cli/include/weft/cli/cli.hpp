#pragma once

namespace weft {

/// The whole `weft` program. Returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace weft
