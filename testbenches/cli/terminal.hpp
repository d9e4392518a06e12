#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace weft {

/// Writes to standard output. Throws InputError if that fails, as on a full disk.
void print(const std::string& text);

/// Fills text to the width of a terminal. The first line begins with `label`, and the rest are
/// indented to match.
std::string wrap(const std::string& label, const std::string& text);

/// From here on, SIGINT and SIGTERM only set `was_interrupted`.
void catch_interrupts();
bool was_interrupted();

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

  /// Prints a line that stays, on a terminal or not.
  void interject(const std::string& line) const;

 private:
  bool is_terminal_;
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point last_drawn_;
};

}  // namespace weft
