#include <fmt/format.h>

#include <weft/harness/detail/text_table.hpp>
#include <weft/sizing/pg_profile.hpp>

namespace weft {

std::string pg_profiles_text(const std::vector<PgProfile>& profiles,
                             const std::vector<std::string>& notes) {
  std::string text;
  for (const std::string& note : notes) text += "# " + note + "\n";
  TextTable table{{"speed", "cable", "size", "xon", "xoff", "threshold", "xon_offset"}};
  for (const PgProfile& row : profiles) {
    table.rows.push_back({fmt::to_string(divide_up(row.rate, kMbps)),
                          fmt::format("{}m", row.metres), fmt::to_string(row.size_bytes),
                          fmt::to_string(row.xon_bytes), fmt::to_string(row.xoff_bytes),
                          fmt::to_string(row.threshold), fmt::to_string(row.xon_offset_bytes)});
  }
  return text + "#" + table.aligned().substr(1);
}

}  // namespace weft
