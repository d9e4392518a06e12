#include <algorithm>

#include <fmt/format.h>

#include <weft/runners/short_names.hpp>

namespace weft {
namespace {

/// The index of the first byte of the UTF-8 character that contains the byte at `place`.
std::size_t character_start(const std::string& text, std::size_t place) {
  while (place > 0 && (text[place] & 0xC0) == 0x80) --place;
  return place;
}

}  // namespace

std::string first_of(const Texts& names) {
  constexpr std::size_t kLine = 80;
  const bool has_commas = std::any_of(names.begin(), names.end(), [](const std::string& name) {
    return name.find(", ") != std::string::npos;
  });
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0 && text.size() + names[i].size() > kLine)
      return fmt::format("{} and {} more", text, names.size() - i);
    text += (i == 0 ? "" : has_commas ? "; " : ", ") + names[i];
  }
  return text;
}

Texts legend_names(Texts names) {
  constexpr std::size_t kEnd = 24;
  constexpr std::size_t kLongest = 2 * kEnd + 3;
  constexpr std::size_t kContext = 12;
  if (names.empty()) return names;
  const auto [lowest, highest] = std::minmax_element(names.begin(), names.end());
  const std::size_t shared =
      std::mismatch(lowest->begin(), lowest->end(), highest->begin(), highest->end()).first -
      lowest->begin();
  for (std::string& name : names) {
    if (name.size() > kLongest && shared > kContext + 3)
      name.replace(0, character_start(name, std::min(shared - kContext, name.size() - 2 * kEnd)),
                   "...");
    if (name.size() > kLongest) {
      name = name.substr(0, character_start(name, kEnd)) + "..." +
             name.substr(character_start(name, name.size() - kEnd));
    }
  }
  return names;
}

}  // namespace weft
