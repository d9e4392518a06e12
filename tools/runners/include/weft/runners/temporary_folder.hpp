#pragma once

#include <string>

namespace weft {

/// A new folder, which the destructor removes with all its contents.
class TemporaryFolder {
 public:
  /// Throws InputError.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace weft
