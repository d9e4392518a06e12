#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include <weft/base/line_reader.hpp>
#include <weft/base/text.hpp>

namespace weft {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;
constexpr std::streamsize kChunkBytes = 1 << 16;
/// A pipe's size is known only as it is read, and an endless one must be refused soon.
constexpr int kMostPipeMebibytes = 64;

void append_utf8(std::string& text, unsigned code) {
  const auto put = [&](unsigned byte) { text += static_cast<char>(byte); };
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
    put('?');  // characters beyond 16 bits can only matter in comments
  }
}

/// Windows shells save UTF-16.
std::string utf16_to_utf8(std::string_view bytes, bool is_little_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[i]);
    const unsigned second = static_cast<unsigned char>(bytes[i + 1]);
    append_utf8(text, is_little_endian ? second << 8 | first : first << 8 | second);
  }
  return text;
}

bool is_utf8(std::string_view text) {
  int owed = 0;
  for (const unsigned char byte : text) {
    if (((byte & 0xC0) == 0x80) != (owed > 0) || byte > 0xF4) return false;
    owed = byte >= 0xF0 ? 3 : byte >= 0xE0 ? 2 : byte >= 0xC0 ? 1 : std::max(0, owed - 1);
  }
  return owed == 0;
}

/// Old editors save Latin-1, in which a micro sign is one byte.
std::string latin1_to_utf8(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) append_utf8(text, byte);
  return text;
}

/// Web pages put no-break and thin spaces before units. Files that were joined keep their
/// byte-order marks.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  if (starts_with(text, "\ufeff")) text.remove_prefix(3);
  while (!text.empty()) {
    const std::size_t space_bytes = starts_with(text, "\u00a0") ? 2
                                    : starts_with(text, "\u2009") || starts_with(text, "\u202f")
                                        ? 3
                                        : 0;
    plain += space_bytes > 0 ? ' ' : text.front();
    text.remove_prefix(std::max<std::size_t>(1, space_bytes));
  }
  return plain;
}

}  // namespace

LineReader::LineReader(std::string name, const std::string& bytes)
    : origin_{std::move(name)}, stream_(std::make_unique<std::istringstream>(bytes)) {}

LineReader::LineReader(const std::string& path, Bounds bounds) : origin_{path}, bounds_(bounds) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error))
    throw ValueError(path + " is a folder", "name a file");
  stream_ = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*stream_) {
    throw ValueError(fmt::format("cannot read {}: {}", path, std::strerror(errno)),
                     "check the path (those in a scenario are relative to the scenario file)");
  }
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (error) {
    bounds_.file_mebibytes = std::min(bounds.file_mebibytes, kMostPipeMebibytes);
  } else if (size > bounds.file_mebibytes * kMebibyte) {
    throw ValueError(fmt::format("{} is over the limit of {} MiB", path, bounds.file_mebibytes),
                     "use a smaller file");
  }
}

LineReader::LineReader(LineReader&& other) noexcept = default;
LineReader::~LineReader() = default;

bool LineReader::next() {
  if (has_ended_) return false;
  ++origin_.line;
  line_.clear();
  bool is_ascii = true;
  char last = 0;
  while (last == 0 && has_more()) {
    const std::size_t first = position_;
    for (; position_ < chunk_.size() && last == 0; ++position_) {
      const char letter = chunk_[position_];
      if (letter == 0) refuse("this is not a text file", "save it as plain text in UTF-8");
      if (letter == '\n' || letter == '\r') last = letter;
      is_ascii = is_ascii && (letter & 0x80) == 0;
    }
    line_.append(chunk_, first, position_ - first - (last == 0 ? 0 : 1));
    if (static_cast<std::int64_t>(line_.size()) > bounds_.line_mebibytes * kMebibyte) {
      refuse(fmt::format("the line is over the limit of {} MiB", bounds_.line_mebibytes),
             "break it into several");
    }
  }
  if (last == '\r' && has_more() && chunk_[position_] == '\n') ++position_;
  has_ended_ = last == 0;
  if (!is_ascii) line_ = with_plain_spaces(is_utf8(line_) ? line_ : latin1_to_utf8(line_));
  return true;
}

/// Reads on if the chunk is used up.
bool LineReader::has_more() {
  if (position_ < chunk_.size()) return true;
  chunk_.resize(kChunkBytes);
  chunk_.resize(static_cast<std::size_t>(stream_->read(chunk_.data(), kChunkBytes).gcount()));
  position_ = 0;
  if (stream_->bad()) refuse(fmt::format("reading failed: {}", std::strerror(errno)), "try a copy");
  if (bytes_read_ == 0) {
    if (starts_with(chunk_, "\xEF\xBB\xBF")) position_ = 3;
    if (starts_with(chunk_, "\xFF\xFE")) encoding_ = Encoding::kUtf16Little;
    if (starts_with(chunk_, "\xFE\xFF")) encoding_ = Encoding::kUtf16Big;
  }
  bytes_read_ += static_cast<std::int64_t>(chunk_.size());
  if (bytes_read_ > bounds_.file_mebibytes * kMebibyte) {
    refuse(fmt::format("the input is over the limit of {} MiB for a pipe", bounds_.file_mebibytes),
           "save it as a file first");
  }
  if (encoding_ != Encoding::kBytes)
    chunk_ = utf16_to_utf8(chunk_, encoding_ == Encoding::kUtf16Little);
  return position_ < chunk_.size();
}

void LineReader::refuse(const std::string& cause, const std::string& remedy) const {
  throw InputError(origin_, cause, remedy);
}

}  // namespace weft
