#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace weft {

/// Opens /dev/null in place of each closed standard stream, so that no result file can get that
/// stream's descriptor. Call this first.
void reserve_standard_streams();

/// Writes to standard output. A failure is reported later, by `check_output`, so that the result
/// files are still written.
void print(const std::string& text);

/// Writes the files, and then prints the text. The text is printed even if writing the files throws
/// InputError.
void print_after(const std::function<void()>& write_files, const std::string& text);

/// Writes "weft: MESSAGE" as a line on standard error. A failure to write is ignored.
void print_message(const std::string& message);

bool is_output_lost();

/// If something could not be printed, throws InputError, or for a closed pipe raises SIGPIPE.
void check_output();

/// Wraps text at 100 columns. The first line begins with `label`, and the other lines are indented
/// to match.
std::string wrap(const std::string& label, const std::string& text);

/// Whether SIGHUP interrupts the work as SIGINT does, or kills the program.
enum class Hangup : std::uint8_t { kInterrupts, kKills };

/// An interrupt cancels a Slurm job. Losing the login session must not, so SIGHUP then only kills
/// the waiting command.
inline Hangup hangup_for(bool uses_slurm) {
  return uses_slurm ? Hangup::kKills : Hangup::kInterrupts;
}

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

  /// Redraws the line if that is due. `text` is called only then.
  void update(const std::function<std::string()>& text);

  /// Prints a message on a permanent line, whether or not standard error is a terminal.
  void print_permanent(const std::string& message) const;

 private:
  bool is_terminal_;
  bool is_drawn_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point last_drawn_;
};

}  // namespace weft
