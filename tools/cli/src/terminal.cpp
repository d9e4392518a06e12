#include "terminal.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>

namespace weft {
namespace {

constexpr std::size_t kColumns = 100;
constexpr std::chrono::milliseconds kRedrawInterval(200);
constexpr const char* kEraseLine = "\r\x1b[K";

volatile std::sig_atomic_t interrupted = 0;
int output_error = 0;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

void note_interrupt(int /*signal*/) { interrupted = 1; }

}  // namespace

void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // open() takes the lowest free descriptor. It is opened in the wrong direction, so that using
    // it still fails as it would on a closed stream.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    output_error = errno;
}

void print_after(const std::function<void()>& write_files, const std::string& text) {
  try {
    write_files();
  } catch (const InputError&) {
    print(text);
    throw;
  }
  print(text);
}

void print_message(const std::string& message) {
  std::fputs(("weft: " + message + "\n").c_str(), stderr);
}

bool is_output_lost() { return output_error != 0; }

void check_output() {
  if (!is_output_lost() || was_interrupted()) return;
  if (output_error == EPIPE) {
    handle(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  throw InputError({}, fmt::format("cannot write the output: {}", std::strerror(output_error)),
                   "send it to a place that is open and has room");
}

std::string wrap(const std::string& label, const std::string& text) {
  std::string lines;
  std::string line = label;
  for (const std::string& word : split_words(text)) {
    if (line.size() > label.size() && line.size() + 1 + word.size() > kColumns) {
      lines += line + "\n";
      line.assign(label.size(), ' ');
    }
    line += (line.size() > label.size() ? " " : "") + word;
  }
  return lines + line + "\n";
}

void catch_interrupts(Hangup hangup) {
  handle(SIGINT, note_interrupt);
  handle(SIGTERM, note_interrupt);
  handle(SIGPIPE, [](int /*signal*/) {});  // unlike SIG_IGN, a handler is not inherited across exec
  struct sigaction inherited {};
  sigaction(SIGHUP, nullptr, &inherited);
  if (hangup == Hangup::kInterrupts && inherited.sa_handler != SIG_IGN)  // nohup ignores it
    handle(SIGHUP, note_interrupt);
}

bool was_interrupted() { return interrupted != 0; }

std::string rough_time(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 3600;
  constexpr double kDay = 24 * kHour;
  if (seconds < 0.95) return fmt::format("{:.1f} s", std::max(seconds, 0.1));
  if (seconds < 2 * kMinute) return fmt::format("{:.0f} s", seconds);
  if (seconds < 2 * kHour) return fmt::format("{:.0f} min", seconds / kMinute);
  if (seconds < 2 * kDay) return fmt::format("{:.0f} h", seconds / kHour);
  return fmt::format("{:.0f} days", seconds / kDay);
}

std::string progress_bar(std::size_t done, std::size_t total) {
  constexpr std::size_t kWidth = 30;
  return fmt::format("[{:.<{}}] {} of {}", std::string(kWidth * done / total, '#'), kWidth, done,
                     total);
}

ProgressLine::ProgressLine()
    : is_terminal_(isatty(STDERR_FILENO) != 0),
      start_(std::chrono::steady_clock::now()),
      last_drawn_(start_) {}

ProgressLine::~ProgressLine() {
  if (is_drawn_) std::fputs(kEraseLine, stderr);
}

void ProgressLine::print_permanent(const std::string& message) const {
  if (is_drawn_) std::fputs(kEraseLine, stderr);
  print_message(message);
}

void ProgressLine::update(const std::function<std::string()>& text) {
  if (!is_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_drawn_ < kRedrawInterval) return;
  last_drawn_ = now;
  is_drawn_ = true;
  const std::chrono::duration<double> elapsed = now - start_;
  std::fputs(fmt::format("{}{:.0f} s: {}", kEraseLine, elapsed.count(), text()).c_str(), stderr);
}

}  // namespace weft
