#pragma once

#include <string>
#include <vector>

namespace weft {

/// Results that come as rows, such as a bandwidth for each of a list of sizes.
struct Table {
  /// How to name and print one column.
  struct Column {
    std::string key;      ///< the name in JSON, which ends in the unit
    std::string heading;  ///< the name that is printed
    int decimals = 0;
    /// If not empty, each cell holds an index into this list, and is printed as that word.
    std::vector<std::string> words{};

    std::string text_of(double cell) const;
  };

  /// A column that has the same word in every row. It is printed, but is not in the JSON.
  struct Label {
    std::size_t before_column;
    std::string heading;
    std::string word;
  };

  std::string name;  ///< the traffic source's name
  std::vector<Column> columns;
  std::vector<std::vector<double>> rows{};
  bool is_whole = false;  ///< true if no intended row is missing
  std::string caption{};
  std::vector<Label> labels{};
};

}  // namespace weft
