#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <unistd.h>

#include <fmt/core.h>

#include <weft/base/error.hpp>
#include <weft/base/text.hpp>
#include <weft/cli/terminal.hpp>

namespace weft {
namespace {

constexpr std::size_t kColumns = 100;
constexpr std::chrono::milliseconds kRedrawInterval(200);
constexpr const char* kEraseLine = "\r\x1b[K";

volatile std::sig_atomic_t interrupted = 0;

}  // namespace

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  throw InputError({}, fmt::format("cannot write the output: {}", std::strerror(errno)),
                   "send it to a place that has room");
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

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = 1; };
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool was_interrupted() { return interrupted != 0; }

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

void ProgressLine::interject(const std::string& line) const {
  fmt::print(stderr, "{}{}\n", is_drawn_ ? kEraseLine : "", line);
}

void ProgressLine::update(const std::function<std::string()>& text) {
  if (!is_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_drawn_ < kRedrawInterval) return;
  last_drawn_ = now;
  is_drawn_ = true;
  const std::chrono::duration<double> elapsed = now - start_;
  fmt::print(stderr, "{}{:.0f} s: {}", kEraseLine, elapsed.count(), text());
}

}  // namespace weft
