#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/base/error.hpp>
#include <weft/studies/child_runs.hpp>

namespace weft {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail(const std::string& action, int error) {
  throw InputError({}, "cannot " + action + ": " + std::strerror(error), "try fewer --jobs");
}

File scratch_file() {
  File file(std::tmpfile(), std::fclose);
  if (!file) fail("make a temporary file", errno);
  return file;
}

std::string contents_of(const File& file) {
  std::string text(static_cast<std::size_t>(lseek(fileno(file.get()), 0, SEEK_END)), '\0');
  std::rewind(file.get());
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  return text;
}

/// Its output goes to files, which unlike pipes never fill while another child is waited for.
struct Child {
  std::size_t index;
  File output = scratch_file();
  File errors = scratch_file();
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  pid_t spawn(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe"));
    std::vector<char*> pointers;
    pointers.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) pointers.push_back(argument.data());
    pointers.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(errors.get()), STDERR_FILENO);
    pid_t process = 0;
    const int error =
        posix_spawn(&process, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail("start " + arguments.front(), error);
    return process;
  }

  ChildRun finish(int wait_status) const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return {WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status),
            contents_of(output), contents_of(errors), elapsed.count()};
  }
};

}  // namespace

void run_children(const std::vector<std::vector<std::string>>& argument_lists, int jobs,
                  const std::function<void(std::size_t, const ChildRun&)>& report,
                  const std::function<bool()>& carry_on) {
  std::map<pid_t, Child> running;
  std::map<std::size_t, ChildRun> finished;
  std::size_t started = 0;
  std::size_t reported = 0;
  while (!running.empty() || (started < argument_lists.size() && carry_on())) {
    if (!carry_on()) {
      for (const auto& entry : running) kill(entry.first, SIGINT);
    } else if (started < argument_lists.size() && static_cast<int>(running.size()) < jobs) {
      Child child{started};
      const pid_t process = child.spawn(argument_lists[started++]);
      running.emplace(process, std::move(child));
      continue;
    }
    int wait_status = 0;
    const pid_t process = wait(&wait_status);
    if (process < 0 && errno != EINTR) fail("wait for a run", errno);
    if (const auto child = running.extract(process)) {
      finished.emplace(child.mapped().index, child.mapped().finish(wait_status));
    }
    for (; finished.count(reported) != 0; ++reported)
      report(reported, finished.extract(reported).mapped());
  }
}

}  // namespace weft
