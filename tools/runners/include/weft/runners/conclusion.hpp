#pragma once

#include <string>
#include <vector>

namespace weft {

/// A study's answer in one line, followed by sentences with the evidence and any caveats.
struct Conclusion {
  std::string headline;
  std::vector<std::string> lines{};
};

}  // namespace weft
