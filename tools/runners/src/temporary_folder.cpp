#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <weft/base/error.hpp>
#include <weft/runners/temporary_folder.hpp>

namespace weft {

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  path_ = std::filesystem::absolute(std::filesystem::temp_directory_path(error) / "weft-XXXXXX");
  if (error || mkdtemp(path_.data()) == nullptr) {
    throw InputError({},
                     "cannot make a temporary folder: " +
                         (error ? error.message() : std::string(std::strerror(errno))),
                     "set TMPDIR to a folder that can be written");
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace weft
