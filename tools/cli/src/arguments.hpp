#pragma once

namespace weft {

/// Reads the command line and runs the command that it gives. Returns the exit status, or throws
/// InputError.
int dispatch(int argc, char** argv);

}  // namespace weft
