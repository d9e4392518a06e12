#include <algorithm>
#include <filesystem>

#include <weft/base/detail/text.hpp>
#include <weft/workloads/detail/chakra_trace.hpp>

namespace weft {
namespace {

struct ChakraFileName {
  std::string prefix;
  std::optional<std::int64_t> rank;
  bool is_gzipped = false;
};

std::optional<ChakraFileName> parse_chakra_name(std::filesystem::path name) {
  constexpr std::size_t kMaxRankDigits = 9;
  const bool is_gzipped = name.extension() == ".gz";
  if (is_gzipped) name = name.stem();
  if (name.extension() != ".et") return std::nullopt;
  name = name.stem();
  const std::string digits = name.has_extension() ? name.extension().string().substr(1) : "";
  const bool has_rank = !digits.empty() && digits.size() <= kMaxRankDigits &&
                        digits.find_first_not_of("0123456789") == std::string::npos;
  if (!has_rank) return ChakraFileName{name.string(), std::nullopt, is_gzipped};
  return ChakraFileName{name.stem().string(), parse_integer(digits), is_gzipped};
}

}  // namespace

std::map<std::int64_t, std::string> chakra_files(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path given(path);
  const std::optional<ChakraFileName> named =
      fs::exists(given, error) && !fs::is_directory(given, error)
          ? parse_chakra_name(given.filename())
          : ChakraFileName{given.filename().string(), 0};
  if (!named) return {};
  if (!named->rank) return {{0, path}};

  // If a rank has both files, as after `gzip -k`, prefer the one with the same ending as `path`.
  std::map<std::int64_t, std::pair<bool, std::string>> best;
  for (fs::directory_iterator entry(given.has_parent_path() ? given.parent_path() : ".", error);
       entry != fs::directory_iterator(); entry.increment(error)) {
    const auto name = parse_chakra_name(entry->path().filename());
    if (!name || !name->rank || name->prefix != named->prefix) continue;
    const std::pair candidate(name->is_gzipped != named->is_gzipped,
                              (given.parent_path() / entry->path().filename()).string());
    auto& chosen = best.try_emplace(*name->rank, candidate).first->second;
    chosen = std::min(chosen, candidate);
  }
  std::map<std::int64_t, std::string> files;
  for (const auto& [rank, chosen] : best) files[rank] = chosen.second;
  return files;
}

}  // namespace weft
