#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>

#include <weft/base/error.hpp>

namespace weft {

/// Reads a file's lines as UTF-8, whichever encoding and line ends the file was saved with. It
/// holds only one line at a time, so an error near the top of a large file is found at once.
class LineReader {
 public:
  /// The maximum size of a file, and of one line.
  struct Bounds {
    int file_mebibytes = 256;
    int line_mebibytes = 4;
  };

  /// Reads bytes that are in memory. Error messages use `name` as the file's name.
  LineReader(std::string name, const std::string& bytes);
  /// Throws ValueError if the file cannot be opened, or is too large.
  LineReader(const std::string& path, Bounds bounds);
  LineReader(LineReader&& other) noexcept;
  ~LineReader();

  /// Moves to the next line, and returns false at the end of the file. The text after the last line
  /// end counts as a line, even if it is empty. Throws InputError.
  bool next();

  const std::string& line() const { return line_; }
  const Origin& origin() const { return origin_; }

 private:
  enum class Encoding : std::uint8_t { kBytes, kUtf16Little, kUtf16Big };

  bool has_more();
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;

  Origin origin_;
  std::unique_ptr<std::istream> stream_;
  Bounds bounds_;
  Encoding encoding_ = Encoding::kBytes;
  std::int64_t bytes_read_ = 0;
  std::string unconverted_;  ///< the first bytes of a UTF-16 character that is not yet complete
  std::string chunk_;
  std::size_t position_ = 0;
  std::string line_;
  bool has_ended_ = false;
};

}  // namespace weft
