#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace weft {

/// A file that is written under a temporary name and takes its own only when whole, so a failed or
/// killed run leaves an earlier file of that name as it was. Everything throws InputError.
class OutputFile {
 public:
  /// Makes the folders on the way.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// A failure shows at `close`, so that this may be called from within the simulation.
  void write(std::string_view text) noexcept;
  bool has_failed() const { return error_ != 0; }

  void close();
  /// Closes, and renames.
  void commit();

 private:
  [[noreturn]] void fail(const std::string& reason) const;

  std::string path_;
  std::string temporary_path_;
  std::FILE* file_ = nullptr;
  int error_ = 0;
};

}  // namespace weft
