#include <algorithm>

#include <weft/base/detail/limit.hpp>
#include <weft/base/detail/nesting.hpp>

namespace weft {
namespace {

constexpr Limit kNesting{"this", 16, "levels of nesting",
                         "use fewer brackets within brackets, or dots in a key"};

/// The length of the string or comment that `text` begins with, or 0.
std::size_t opaque_length(std::string_view text, Notation notation) {
  const bool is_toml = notation == Notation::kToml;
  const auto up_to = [&](std::string_view end) { return std::min(text.find(end), text.size()); };
  if (starts_with(text, is_toml ? "#" : "//")) return up_to("\n");
  if (!is_toml && starts_with(text, "/*")) return std::min(text.find("*/", 2), text.size());
  const char quote = text.front();
  if (quote != '"' && (quote != '\'' || !is_toml)) return 0;
  const bool is_triple = is_toml && starts_with(text, std::string(3, quote));
  const std::string_view mark = text.substr(0, is_triple ? 3 : 1);
  std::size_t at = mark.size();
  while (at < text.size() && !starts_with(text.substr(at), mark))
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  // A triple-quoted string may end in quotes of its own.
  return std::min(is_triple ? text.find_first_not_of(quote, at) : at + 1, text.size());
}

}  // namespace

std::int64_t check_nesting(const std::string& name, std::string_view text, Notation notation) {
  int brackets = 0;
  int key_parts = 1;
  std::int64_t nodes = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char letter = text[at];
    if (letter == '[' || letter == '{') ++brackets;
    if (letter == ']' || letter == '}') brackets = std::max(0, brackets - 1);
    if (letter == '.') ++key_parts;
    if (letter == '=' || letter == ']') nodes += key_parts;
    if (letter == ',') ++nodes;
    if (letter == '=' || letter == ',' || letter == '\n') key_parts = 1;
    if (std::max(brackets, key_parts) > kNesting.max) {
      const auto line_ends = std::count(text.begin(), text.begin() + at, '\n');
      throw kNesting.breach().at({name, 1 + static_cast<int>(line_ends)});
    }
    const bool may_open = letter == '"' || letter == '\'' || letter == '#' || letter == '/';
    at += std::max<std::size_t>(1, may_open ? opaque_length(text.substr(at), notation) : 0);
  }
  return nodes;
}

}  // namespace weft
