#pragma once

#include <cstdio>
#include <list>
#include <string>
#include <string_view>

namespace weft {

/// A file that is written under a temporary name and takes its own only when whole, so a failed or
/// killed run leaves an earlier file of that name as it was. A link is followed, and a device or
/// pipe is written as it is. Everything throws InputError.
class OutputFile {
 public:
  /// Makes the folders on the way, and removes what a killed writer of this file has left.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// A failure shows at `close`, so that this may be called from within the simulation.
  void write(std::string_view text) noexcept;
  bool has_failed() const { return error_ != 0; }

  const std::string& path() const { return path_; }

  /// For a library that writes the file itself. It must not close it.
  std::FILE* stream() { return file_; }

  void close();
  /// Closes, and renames.
  void commit();

 private:
  [[noreturn]] void fail(const std::string& reason) const;

  std::string path_;
  std::string target_path_;     ///< where any links lead
  std::string temporary_path_;  ///< empty for a device or pipe
  std::FILE* file_ = nullptr;
  int error_ = 0;
  int lock_ = -1;  ///< a second descriptor, which keeps the lock after `close`
};

/// Files of one folder, of which none replaces an earlier one until all are whole.
class OutputFolder {
 public:
  explicit OutputFolder(std::string path);

  std::string path_of(const std::string& name) const;

  /// Opens a file, so that a folder that cannot be written is refused before any work is done.
  OutputFile& add(const std::string& name) { return files_.emplace_back(path_of(name)); }

  /// True if some file can no longer be written, so that there is no point in working on.
  bool has_failed() const;

  void commit();

  /// Removes the files that match a shell pattern, other than those that have been added.
  void remove_earlier(const std::string& pattern) const;

  /// Removes what killed writers have left of the files that match a shell pattern.
  void remove_abandoned(const std::string& pattern) const;

 private:
  std::string path_;
  std::list<OutputFile> files_;
};

/// Writes a whole file through an OutputFile.
void write_file(const std::string& path, std::string_view text);

}  // namespace weft
