#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iconv.h>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include <weft/base/detail/line_reader.hpp>
#include <weft/base/detail/text.hpp>

namespace weft {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;
constexpr std::streamsize kChunkBytes = 1 << 16;
/// A pipe's size is not known in advance. This lower limit refuses an endless pipe quickly.
constexpr int kMaxPipeMebibytes = 64;

/// The C library's conversion between two encodings.
class Iconv {
 public:
  Iconv(const char* from, const char* to) : handle_(iconv_open(to, from)) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw InputError({}, fmt::format("the C library cannot convert {} to {}", from, to),
                       "install its gconv modules, or save the file in ASCII");
    }
  }
  Iconv(const Iconv&) = delete;
  Iconv& operator=(const Iconv&) = delete;
  ~Iconv() { iconv_close(handle_); }

  /// Converts characters from the front of `bytes`, and removes them. Stops at the first character
  /// that is invalid or incomplete.
  std::string take(std::string_view& bytes) {
    std::string text;
    for (bool is_full = true; is_full && !bytes.empty();) {
      char* in = const_cast<char*>(bytes.data());  // iconv only reads it
      std::size_t in_left = bytes.size();
      char* out = buffer_.data();
      std::size_t out_left = buffer_.size();
      is_full = iconv(handle_, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == E2BIG;
      text.append(buffer_.data(), out);
      bytes.remove_prefix(bytes.size() - in_left);
    }
    return text;
  }

 private:
  iconv_t handle_;
  std::string buffer_ = std::string(kChunkBytes, 0);
};

/// Converts UTF-16, which Windows shells write. Unless `is_last`, an incomplete character at the
/// end stays in `bytes`.
std::string take_utf16(std::string& bytes, bool is_little_endian, bool is_last) {
  thread_local Iconv little("UTF-16LE", "UTF-8");
  thread_local Iconv big("UTF-16BE", "UTF-8");
  Iconv& utf16 = is_little_endian ? little : big;
  std::string_view rest = bytes;
  std::string text = utf16.take(rest);
  while (rest.size() >= (is_last ? 2U : 4U)) {
    rest.remove_prefix(2);  // half of a surrogate pair, without the other
    text += '?' + utf16.take(rest);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return text;
}

/// A line that is not valid UTF-8 is read as Latin-1, which old editors write.
std::string as_utf8(std::string_view line) {
  // The check converts to UTF-16: from UTF-8 to UTF-8, glibc accepts code points beyond Unicode.
  thread_local Iconv check("UTF-8", "UTF-16LE");
  thread_local Iconv latin1("ISO-8859-1", "UTF-8");
  std::string_view invalid = line;
  check.take(invalid);
  return invalid.empty() ? std::string(line) : latin1.take(line);
}

/// Replaces no-break and thin spaces, which text copied from web pages has before units. Also
/// removes a byte-order mark, which concatenated files have at the start of a line.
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
    bounds_.file_mebibytes = std::min(bounds.file_mebibytes, kMaxPipeMebibytes);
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
  if (!is_ascii) line_ = with_plain_spaces(as_utf8(line_));
  return true;
}

/// True if there is more input. Reads the next chunk if the current chunk is used up.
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
  if (encoding_ != Encoding::kBytes) {
    unconverted_ += chunk_;
    chunk_ = take_utf16(unconverted_, encoding_ == Encoding::kUtf16Little, stream_->eof());
  }
  return position_ < chunk_.size();
}

void LineReader::refuse(const std::string& cause, const std::string& remedy) const {
  throw InputError(origin_, cause, remedy);
}

}  // namespace weft
