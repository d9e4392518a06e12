#pragma once

#include <string>
#include <vector>

namespace weft {

/// A study's answer in a line, and then the evidence for it and any doubt of it.
struct Conclusion {
  std::string headline;
  std::vector<std::string> lines{};
};

}  // namespace weft
