#pragma once

// Comes before each file of Verilator's runtime. That would print to standard output, which is for
// results, and would end the process on a failed assertion, which would lose them.

#define VL_PRINTF weft::print_from_rtl
#define VL_USER_STOP
#define VL_USER_FINISH
#define VL_USER_FATAL

namespace weft {

int print_from_rtl(const char* format, ...);

}  // namespace weft
