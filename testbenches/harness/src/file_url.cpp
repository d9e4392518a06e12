#include "file_url.hpp"

#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include <weft/base/detail/line_reader.hpp>
#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

constexpr std::string_view kFileScheme = "file://";

}  // namespace

std::string path_as_text(const std::string& path) {
  LineReader reader("", path);
  if (!starts_with(path, "/") || (reader.next() && reader.line() == path)) return path;
  std::string url(kFileScheme);
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    url += byte < 0x80 && std::isgraph(byte) != 0 && letter != '%' ? std::string(1, letter)
                                                                   : fmt::format("%{:02X}", byte);
  }
  return url;
}

std::string path_in_text(const std::string& text) {
  if (!starts_with(text, std::string(kFileScheme) + "/")) return text;
  std::string path;
  for (std::size_t at = kFileScheme.size(); at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    path += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return path;
}

}  // namespace weft
