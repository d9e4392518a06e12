#pragma once

#include <cstdio>
#include <list>
#include <string>
#include <string_view>

namespace weft {

/// A file that is written under a temporary name, and gets its real name only when it is complete.
///
/// A run that fails or is killed therefore leaves any earlier file of that name intact. A symbolic
/// link is followed, and a device or a pipe is written directly. Errors throw InputError.
class OutputFile {
 public:
  /// Creates any missing folders, and removes temporary files that a killed writer of this file has
  /// left.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Appends text. An error is thrown only by `close`, so this is safe to call inside the
  /// simulation.
  void write(std::string_view text) noexcept;
  bool has_failed() const { return error_ != 0; }

  const std::string& path() const { return path_; }

  /// Returns the stream, for a library that writes the file itself. The library must not close it.
  std::FILE* stream() { return file_; }

  /// Closes the file, and throws InputError if any write has failed.
  void close();
  /// Closes the file, and gives it its real name.
  void commit();

 private:
  [[noreturn]] void fail(const std::string& reason) const;

  std::string path_;
  std::string target_path_;     ///< the path after following symbolic links
  std::string temporary_path_;  ///< empty for a device or pipe
  std::FILE* file_ = nullptr;
  int error_ = 0;
  int lock_ = -1;  ///< a second descriptor, which keeps the lock after `close`
};

/// A set of OutputFiles in one folder. None replaces an earlier file until all are complete.
class OutputFolder {
 public:
  explicit OutputFolder(std::string path);

  std::string path_of(const std::string& name) const;

  /// Opens a file now, so that a folder that cannot be written is refused before any work is done.
  OutputFile& add(const std::string& name) { return files_.emplace_back(path_of(name)); }

  /// True if a write to some file has failed, so that there is no point in continuing.
  bool has_failed() const;

  /// Closes all the files, and then gives each its real name.
  void commit();

  /// Removes the files that match a shell pattern, except those that were added to this object.
  void remove_earlier(const std::string& pattern) const;

  /// Removes the temporary files that killed writers have left, for the names that match a shell
  /// pattern.
  void remove_abandoned(const std::string& pattern) const;

 private:
  std::string path_;
  std::list<OutputFile> files_;
};

/// Writes a whole file through an OutputFile.
void write_file(const std::string& path, std::string_view text);

}  // namespace weft
