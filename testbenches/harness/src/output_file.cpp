#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fnmatch.h>
#include <map>
#include <sys/file.h>
#include <unistd.h>
#include <utility>

#include <weft/base/error.hpp>
#include <weft/harness/output_file.hpp>

namespace weft {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view kPartSuffix = ".part";

/// Returns the temporary files in a folder, by the names that they were to get. The folder is
/// listed only once per process, because a sweep writes very many files into one folder.
std::multimap<std::string, fs::path>& parts_in(const fs::path& folder) {
  static std::map<fs::path, std::multimap<std::string, fs::path>> listings;
  const auto [listing, is_new] = listings.try_emplace(folder);
  if (!is_new) return listing->second;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string suffix = entry.path().extension();
    if (suffix.size() > kPartSuffix.size() && suffix.rfind(kPartSuffix, 0) == 0 &&
        suffix.find_first_not_of("0123456789", kPartSuffix.size()) == std::string::npos)
      listing->second.emplace(entry.path().stem(), entry.path());
  }
  return listing->second;
}

/// Removes a temporary file if its writer is dead. A live writer holds a lock on the file.
void remove_if_abandoned(const fs::path& part) {
  const int file = open(part.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return;
  if (flock(file, LOCK_EX | LOCK_NB) == 0) std::remove(part.c_str());
  close(file);
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw InputError({}, "an output file has no name", "give it one");
  std::signal(SIGXFSZ, SIG_IGN);  // exceeding a file size limit is then an error, like a full disk
  std::error_code error;
  if (fs::is_directory(path_, error)) fail("it is a folder");
  if (!fs::is_other(path_, error)) {
    target_path_ = fs::weakly_canonical(fs::absolute(path_, error), error);
    if (!error) fs::create_directories(fs::path(target_path_).parent_path(), error);
    if (error) fail(error.message());
    temporary_path_ = target_path_ + std::string(kPartSuffix) + std::to_string(getpid());
    const fs::path target(target_path_);
    for (auto [part, end] = parts_in(target.parent_path()).equal_range(target.filename());
         part != end; ++part)
      remove_if_abandoned(part->second);
  }
  file_ = std::fopen((temporary_path_.empty() ? path_ : temporary_path_).c_str(), "we");
  if (file_ == nullptr) fail(std::strerror(errno));
  if (temporary_path_.empty()) return;
  lock_ = fcntl(fileno(file_), F_DUPFD_CLOEXEC, 0);
  flock(lock_, LOCK_EX | LOCK_NB);  // if locks do not work here, no file ever counts as abandoned
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_path_.empty()) std::remove(temporary_path_.c_str());
  if (lock_ >= 0) ::close(lock_);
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
  remove_abandoned(pattern);
}

void OutputFolder::remove_abandoned(const std::string& pattern) const {
  std::error_code error;
  for (const auto& [name, part] : parts_in(fs::weakly_canonical(fs::absolute(path_), error))) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) remove_if_abandoned(part);
  }
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace weft
