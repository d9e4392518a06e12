#include "hooks.hpp"

#include <cstdarg>
#include <cstdio>
#include <filesystem>
#include <string>

#include <verilated.h>

#include <weft/pins/design.hpp>

namespace {

[[noreturn]] void halt(const char* file, int line, const std::string& cause) {
  const std::string name = std::filesystem::path(file == nullptr ? "" : file).filename();
  throw weft::DesignHalted(name.empty() ? cause
                                        : cause + " at " + name + ":" + std::to_string(line));
}

}  // namespace

int weft::print_from_rtl(const char* format, ...) {
  if (Instance::is_muted()) return 0;
  std::va_list arguments;
  va_start(arguments, format);
  const int printed = std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  return printed;
}

void vl_stop(const char* filename, int linenum, const char* /*hier*/) {
  halt(filename, linenum, "an assertion failed, or $stop was called,");
}

void vl_finish(const char* filename, int linenum, const char* /*hier*/) {
  halt(filename, linenum, "$finish was called");
}

void vl_fatal(const char* filename, int linenum, const char* /*hier*/, const char* msg) {
  halt(filename, linenum, msg);
}
