#include <map>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/detail/text_file.hpp>
#include <weft/formats/detail/pg_profile.hpp>
#include <weft/link/link_config.hpp>

namespace weft {
namespace {

constexpr Bytes kMaxBytes = Bytes{1} << 40;
constexpr double kLongestMetres = 40e6;

double parse_cable(const std::string& text) {
  const double metres = parse_metres(text);
  if (metres <= kLongestMetres) return metres;
  throw ValueError(excerpt(text) + " is out of range", "use at most 40000km");
}

RowReader open_table(const std::string& path, const Origin& origin) {
  try {
    return RowReader(LineReader(path, LineReader::Bounds{}));
  } catch (const ValueError& error) {
    throw error.at(origin);
  }
}

PgProfile read_row(RowReader& rows) {
  rows.join_units();
  rows.expect_layout(rows.fields().size() > 6 ? "speed cable size xon xoff threshold xon_offset"
                                              : "speed cable size xon xoff threshold");
  return {rows.integer(0, "the speed in Mb/s", 1, kFastestRate / kMbps) * kMbps,
          rows.parse(1, "the cable", parse_cable),
          rows.integer(2, "size", 0, kMaxBytes),
          rows.integer(3, "xon", 0, kMaxBytes),
          rows.integer(4, "xoff", 0, kMaxBytes),
          rows.integer(5, "threshold", -8, kMaxBytes),
          rows.fields().size() > 6 ? rows.integer(6, "xon_offset", 0, kMaxBytes) : 0};
}

}  // namespace

std::vector<PgProfile> read_pg_profiles(const std::string& path, const Origin& origin) {
  std::vector<PgProfile> profiles;
  std::map<std::pair<BitsPerSecond, double>, int> line_of;
  for (RowReader rows = open_table(path, origin); rows.next();) {
    const PgProfile& profile = profiles.emplace_back(read_row(rows));
    const auto [earlier, is_new] =
        line_of.try_emplace({profile.rate, profile.metres}, rows.origin().line);
    if (!is_new)
      rows.refuse(fmt::format("line {} has the same speed and cable", earlier->second),
                  "remove one");
  }
  if (profiles.empty()) {
    throw InputError({path}, "the table has no rows",
                     R"(write "speed cable size xon xoff threshold" for each)");
  }
  return profiles;
}

}  // namespace weft
