#pragma once

#include <string>

namespace weft {

/// What `--help` says before and after the options.
struct Help {
  std::string purpose;
  std::string footer;
};

Help program_help();
Help command_help(const std::string& command);

}  // namespace weft
