#pragma once

// This header is included before each file of Verilator's runtime. Without it, the runtime would
// print to standard output, which is kept for results. It would also end the process on a failed
// assertion, and the results would be lost.

#define VL_PRINTF weft::print_from_rtl
#define VL_USER_STOP
#define VL_USER_FINISH
#define VL_USER_FATAL

namespace weft {

int print_from_rtl(const char* format, ...);

}  // namespace weft
