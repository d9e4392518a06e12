#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace weft {

/// Keeps a file from taking the place of a standard stream that is closed. Call it first.
void reserve_standard_streams();

/// Writes to standard output. A failure waits for `check_output`, so that it costs no result file.
void print(const std::string& text);

/// Prints the text once the files are safe. If they cannot be written, it is still worth having.
void print_after(const std::function<void()>& write_files, const std::string& text);

/// Writes "weft: NEWS" as a line of standard error, if that can be written.
void tell(const std::string& news);

bool is_output_lost();

/// If something could not be printed, throws InputError, or for a closed pipe raises SIGPIPE.
void check_output();

/// Fills text to the width of a terminal. The first line begins with `label`, and the rest are
/// indented to match.
std::string wrap(const std::string& label, const std::string& text);

/// What SIGHUP does.
enum class Hangup : std::uint8_t { kInterrupts, kKills };

/// From here on, SIGINT and SIGTERM only set `was_interrupted`, and SIGPIPE does nothing.
void catch_interrupts(Hangup hangup = Hangup::kInterrupts);
bool was_interrupted();

/// As in "40 s" or "3 h".
std::string rough_time(double seconds);

/// "[#####...............] 3 of 12".
std::string progress_bar(std::size_t done, std::size_t total);

/// One line on standard error, redrawn a few times a second and erased at the end. It shows only
/// on a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// Asks for the text only when it is time to draw.
  void update(const std::function<std::string()>& text);

  /// Tells news in a line that stays, on a terminal or not.
  void interject(const std::string& news) const;

 private:
  bool is_terminal_;
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point last_drawn_;
};

}  // namespace weft
