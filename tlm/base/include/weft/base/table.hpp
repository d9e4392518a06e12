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
    /// If there are any, each cell is the place of one among them.
    std::vector<std::string> words{};

    std::string text_of(double cell) const;
  };

  /// A column, for people only, with one word in every row.
  struct Label {
    std::size_t before_column;
    std::string heading;
    std::string word;
  };

  std::string name;  ///< of the traffic source
  std::vector<Column> columns;
  std::vector<std::vector<double>> rows{};
  bool is_whole = false;  ///< it has all the rows that it was meant to
  std::string caption{};
  std::vector<Label> labels{};
};

}  // namespace weft
