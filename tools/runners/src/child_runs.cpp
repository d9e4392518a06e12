#include <algorithm>
#include <cctype>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>
#include <weft/harness/result.hpp>
#include <weft/runners/child_runs.hpp>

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

/// Waits for a child to end, but only briefly, so that progress can be shown during long runs.
/// SIGCHLD is blocked while this object exists. Otherwise a signal that came just before the wait
/// would be missed.
class ChildWaiter {
 public:
  ChildWaiter() {
    sigemptyset(&child_ended_);
    sigaddset(&child_ended_, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended_, nullptr);
  }
  ChildWaiter(const ChildWaiter&) = delete;
  ChildWaiter& operator=(const ChildWaiter&) = delete;
  ~ChildWaiter() { sigprocmask(SIG_UNBLOCK, &child_ended_, nullptr); }

  void wait_briefly() const {
    const timespec longest{0, 250'000'000};
    sigtimedwait(&child_ended_, nullptr, &longest);
  }

 private:
  sigset_t child_ended_{};
};

/// A child process. Its output goes to files, because a pipe could fill while the parent waits for
/// another child.
struct Child {
  std::size_t index;
  File output = scratch_file();
  File errors = scratch_file();
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();

  pid_t spawn(std::string program, Arguments arguments) const {
    std::vector<char*> pointers{program.data()};
    for (std::string& word : arguments) pointers.push_back(word.data());
    pointers.push_back(nullptr);

    const pid_t process = fork();
    if (process < 0) fail("start " + program, errno);
    if (process > 0) return process;
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // nobody would read the results of an orphan
    dup2(fileno(output.get()), STDOUT_FILENO);
    dup2(fileno(errors.get()), STDERR_FILENO);
    execvp(pointers[0], pointers.data());
    std::perror(pointers[0]);
    _exit(ChildRun::kNotStarted);
  }

  ChildRun finish(int wait_status) const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    return {WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status),
            contents_of(output), contents_of(errors), elapsed.count()};
  }
};

/// Throws InputError if the child could not write its output, so that a full disk is not mistaken
/// for a refused scenario. A full disk may also have left no room for the child's error message.
ChildRun if_written(ChildRun run) {
  const std::string error = run.last_error();
  if (run.exit_status != kExitBadInput ||
      !(error.empty() || starts_with(error, "cannot write the")))
    return run;
  throw InputError({}, "cannot write a run's output in the temporary folder", "make room there");
}

}  // namespace

std::string ChildRun::last_error() const {
  const std::string line = split(trim(errors), '\n').back();
  return starts_with(line, "weft: ") ? line.substr(6) : line;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_-./", letter) != nullptr;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

std::string shell_words(const Arguments& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + shell_word(word);
  return text;
}

std::string own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

void run_children(const std::vector<Arguments>& argument_lists, int jobs, const ReportRun& report,
                  const std::function<bool()>& carry_on) {
  std::map<pid_t, Child> running;
  std::size_t started = 0;
  const ChildWaiter waiter;
  while (!running.empty() || (started < argument_lists.size() && carry_on())) {
    if (!carry_on()) {
      for (const auto& entry : running) kill(entry.first, SIGINT);
    } else if (started < argument_lists.size() && static_cast<int>(running.size()) < jobs) {
      Child child{started};
      const pid_t process = child.spawn(own_program(), argument_lists[started++]);
      running.emplace(process, std::move(child));
      continue;
    }
    int wait_status = 0;
    const pid_t process = waitpid(-1, &wait_status, WNOHANG);
    if (process == 0) waiter.wait_briefly();
    if (process < 0 && errno != EINTR) fail("wait for a run", errno);
    if (const auto child = running.extract(process))
      report(child.mapped().index, if_written(child.mapped().finish(wait_status)));
  }
}

ChildRun run_child(const Arguments& arguments, const std::function<bool()>& carry_on) {
  ChildRun child;
  run_children(
      {arguments}, 1, [&](std::size_t /*index*/, const ChildRun& run) { child = run; }, carry_on);
  return child;
}

ChildRun run_tool(const std::string& program, const Arguments& arguments) {
  const Child child{0};
  const pid_t process = child.spawn(program, arguments);
  int wait_status = 0;
  while (waitpid(process, &wait_status, 0) < 0) {
    if (errno != EINTR) fail("wait for " + program, errno);
  }
  return child.finish(wait_status);
}

}  // namespace weft
