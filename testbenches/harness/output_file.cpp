#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fnmatch.h>
#include <unistd.h>
#include <utility>

#include <weft/base/error.hpp>
#include <weft/harness/output_file.hpp>

namespace weft {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw InputError({}, "an output file has no name", "give it one");
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error, as a full disk is
  std::error_code error;
  if (fs::is_directory(path_, error)) fail("it is a folder");
  if (!fs::is_other(path_, error)) {
    target_path_ = fs::weakly_canonical(fs::absolute(path_, error), error);
    if (!error) fs::create_directories(fs::path(target_path_).parent_path(), error);
    if (error) fail(error.message());
    temporary_path_ = target_path_ + ".part" + std::to_string(getpid());
  }
  file_ = std::fopen((temporary_path_.empty() ? path_ : temporary_path_).c_str(), "we");
  if (file_ == nullptr) fail(std::strerror(errno));
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_path_.empty()) std::remove(temporary_path_.c_str());
}

void OutputFile::write(std::string_view text) noexcept {
  if (error_ == 0 && std::fwrite(text.data(), 1, text.size(), file_) != text.size()) error_ = errno;
}

void OutputFile::close() {
  if (file_ != nullptr && error_ == 0 && std::ferror(file_) != 0) error_ = EIO;
  if (file_ != nullptr && std::fclose(std::exchange(file_, nullptr)) != 0) error_ = errno;
  if (error_ != 0) fail(std::strerror(error_));
}

void OutputFile::commit() {
  close();
  if (!temporary_path_.empty() && std::rename(temporary_path_.c_str(), target_path_.c_str()) != 0)
    fail(std::strerror(errno));
}

void OutputFile::fail(const std::string& reason) const {
  throw InputError({}, "cannot write " + path_ + ": " + reason,
                   "choose a place that is writable and has room");
}

OutputFolder::OutputFolder(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw InputError({"--out"}, "the folder has no name", "give one");
}

std::string OutputFolder::path_of(const std::string& name) const {
  return path_ + (path_.back() == '/' ? "" : "/") + name;
}

bool OutputFolder::has_failed() const {
  return std::any_of(files_.begin(), files_.end(),
                     [](const OutputFile& file) { return file.has_failed(); });
}

void OutputFolder::commit() {
  for (OutputFile& file : files_) file.close();
  for (OutputFile& file : files_) file.commit();
}

void OutputFolder::remove_earlier(const std::string& pattern) const {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path_, error)) {
    const std::string name = entry.path().filename();
    const auto is_it = [&](const OutputFile& file) { return file.path() == path_of(name); };
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0 &&
        std::none_of(files_.begin(), files_.end(), is_it))
      fs::remove(entry.path(), error);
  }
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace weft
