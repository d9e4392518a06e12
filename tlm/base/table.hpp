#pragma once

#include <string>
#include <vector>

namespace weft {

/// Results that come as rows, such as a bandwidth for each of a list of sizes.
struct Table {
  struct Column {
    std::string key;      ///< in JSON; it ends in its unit
    std::string heading;  ///< for people
    int decimals = 0;
  };

  std::string name;  ///< of the traffic source
  std::vector<Column> columns;
  std::vector<std::vector<double>> rows{};
  bool is_whole = false;  ///< it has all the rows that it was meant to
};

}  // namespace weft
