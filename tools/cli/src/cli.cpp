#include <cstdio>
#include <cstdlib>
#include <new>
#include <system_error>

#include <systemc>

#include <weft/base/error.hpp>
#include <weft/cli/cli.hpp>
#include <weft/harness/result.hpp>

#include "arguments.hpp"
#include "terminal.hpp"

namespace weft {

int run_command_line(int argc, char** argv) {
  // Otherwise SystemC would print its banner on standard output, among the results.
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  reserve_standard_streams();
  try {
    const int status = dispatch(argc, argv);
    check_output();
    return status;
  } catch (const InputError& error) {
    print_message(error.what());
  } catch (const std::system_error& error) {
    print_message(error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("weft: out of memory; make the fabric or its traffic smaller\n", stderr);
  }
  return kExitBadInput;
}

}  // namespace weft

// The SystemC library needs this symbol to link. It is never called, since the program has its own
// main.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char** /*argv*/) {
  return weft::kExitBadInput;
}
