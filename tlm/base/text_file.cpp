#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include <fmt/core.h>

#include <weft/base/text.hpp>
#include <weft/base/text_file.hpp>

namespace weft {
namespace {

constexpr std::size_t kLargestFileBytes = std::size_t{1} << 28;
constexpr std::size_t kLargestPipeBytes = std::size_t{1} << 26;

std::string read_bytes(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    throw ValueError(path + " is a folder", "name a file");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw ValueError(fmt::format("cannot read {}: {}", path, std::strerror(errno)),
                     "check the path (those in a scenario are relative to the scenario file)");
  }
  // A pipe's size is known only as it is read, so it has a lower limit, which bounds the memory.
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  const bool is_pipe = static_cast<bool>(error);
  if (!is_pipe && size > kLargestFileBytes)
    throw ValueError(path + " is over the limit of 256 MiB", "use a smaller file");
  std::string bytes;
  std::string chunk(std::size_t{1} << 16, '\0');
  while (file.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
    bytes.append(chunk, 0, static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > (is_pipe ? kLargestPipeBytes : kLargestFileBytes))
      throw ValueError(path + " is over the limit of 64 MiB for a pipe", "save it as a file first");
  }
  return bytes;
}

/// Windows shells save UTF-16. Characters beyond 16 bits can only matter in comments.
std::string utf16_to_utf8(std::string_view bytes, bool little_endian) {
  std::string text;
  const auto put = [&](unsigned byte) { text += static_cast<char>(byte); };
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[i]);
    const unsigned second = static_cast<unsigned char>(bytes[i + 1]);
    const unsigned code = little_endian ? second << 8 | first : first << 8 | second;
    if (code < 0x80) {
      put(code);
    } else if (code < 0x800) {
      put(0xC0 | code >> 6);
      put(0x80 | (code & 0x3F));
    } else if (code < 0xD800 || code > 0xDFFF) {
      put(0xE0 | code >> 12);
      put(0x80 | (code >> 6 & 0x3F));
      put(0x80 | (code & 0x3F));
    } else {
      put('?');
    }
  }
  return text;
}

std::string decode(std::string bytes) {
  if (starts_with(bytes, "\xEF\xBB\xBF")) return bytes.substr(3);
  if (starts_with(bytes, "\xFF\xFE")) return utf16_to_utf8(bytes.substr(2), true);
  if (starts_with(bytes, "\xFE\xFF")) return utf16_to_utf8(bytes.substr(2), false);
  return bytes;
}

}  // namespace

std::string read_text_file(const std::string& path) {
  const std::string raw = decode(read_bytes(path));
  if (raw.find('\0') != std::string::npos) {
    throw ValueError(path + " is not a text file", "save it as plain text in UTF-8");
  }
  std::string text;
  text.reserve(raw.size());
  for (std::size_t i = 0; i < raw.size(); ++i) {
    if (raw.compare(i, 2, "\xC2\xA0") == 0) {  // a no-break space, as pasted from a web page
      text += ' ';
      ++i;
    } else if (raw[i] != '\r') {
      text += raw[i];
    } else if (raw[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

RowReader::RowReader(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)) {}

bool RowReader::next() {
  while (position_ < text_.size()) {
    const std::size_t end = std::min(text_.find('\n', position_), text_.size());
    const auto line = std::string_view(text_).substr(position_, end - position_);
    position_ = end + 1;
    ++lines_read_;
    fields_ = split_words(line.substr(0, line.find('#')));
    if (!fields_.empty()) {
      line_ = lines_read_;
      return true;
    }
  }
  fields_.clear();
  return false;
}

void RowReader::refuse(const std::string& cause, const std::string& remedy) const {
  throw InputError(origin(), cause, remedy);
}

void RowReader::expect_row(std::int64_t read, std::int64_t declared, const std::string& noun) {
  if (next()) return;
  refuse(fmt::format("the file ends after {} of the {} that it declares", read,
                     counted(declared, noun)),
         "add the rest, or correct the count");
}

void RowReader::join_units() {
  for (std::size_t i = 1; i < fields_.size(); ++i) {
    const auto first = static_cast<unsigned char>(fields_[i].front());
    const bool is_unit = std::isalpha(first) != 0 || first >= 0x80;
    // An InfiniBand rate, such as NDR, stands alone.
    if (!is_unit || lowercase(fields_[i]).find("dr") == 1) continue;
    fields_[i - 1] += fields_[i];
    fields_.erase(fields_.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

void RowReader::expect_layout(const std::string& layout) const {
  const std::size_t wanted = split_words(layout).size();
  if (fields_.size() == wanted) return;
  refuse(fmt::format("the line has {}, not {}",
                     counted(static_cast<std::int64_t>(fields_.size()), "field"), wanted),
         fmt::format("write \"{}\", separated by spaces", layout));
}

std::int64_t RowReader::integer(std::size_t field, const std::string& meaning, std::int64_t least,
                                std::int64_t most) const {
  const std::int64_t value = parse(field, meaning, parse_integer);
  if (value < least || value > most) {
    refuse(fmt::format("{} {} is out of range", meaning, value),
           fmt::format("use {} to {}", least, most));
  }
  return value;
}

RowReader open_rows(const Settings& settings, const PathParameter& path, const Names& names) {
  const std::string name = settings.get(path, names);
  try {
    return {name, read_text_file(name)};
  } catch (const ValueError& fault) {
    throw settings.error(path, fault, names);
  }
}

}  // namespace weft
