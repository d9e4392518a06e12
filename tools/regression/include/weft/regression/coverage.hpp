#pragma once

#include <map>
#include <string>

#include <weft/harness/detail/text_table.hpp>

namespace weft {

/// Counts the runs that reached each of the model's less common states.
class Coverage {
 public:
  void add(const std::map<std::string, double>& metrics);

  /// A row for each cover point: its name, the number of runs that reached it, and the metric that
  /// shows it.
  TextTable table() const;

 private:
  std::map<std::string, std::int64_t> runs_;  ///< by metric
};

}  // namespace weft
