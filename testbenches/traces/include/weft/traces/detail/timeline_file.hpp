#pragma once

#include <map>
#include <optional>
#include <queue>
#include <set>

#include <weft/harness/output_file.hpp>
#include <weft/traffic/rank_log.hpp>

namespace weft {

/// Streams a timeline to a file, in Chrome's trace event format, which Perfetto opens.
///
/// Perfetto drops a slice that overlaps another on its row without lying inside it. So a track gets
/// as many rows as it has simultaneous slices. Perfetto also rounds times to nanoseconds, and a
/// rounded start plus a rounded length could pass the next start. So each slice is written as a
/// begin event and an end event.
class TimelineFile {
 public:
  /// A heading over some tracks, such as a rank or a device.
  using Process = std::size_t;
  using Row = std::size_t;
  using Arrow = std::int64_t;

  /// The maximum number of slices and counter values. Each takes about 200 B, and Perfetto must
  /// load them all in a browser.
  static constexpr std::int64_t kMaxEntries = 2'000'000;

  explicit TimelineFile(OutputFile& file, std::int64_t max_entries = kMaxEntries);

  Process add_process(const std::string& name);

  /// Begins a slice, and returns its row, or nothing if the file is full. The slices of a track
  /// must begin in order of time. A slice that never ends is shown as unfinished.
  std::optional<Row> begin(Process process, const TimelineSlice& slice, Picoseconds time);
  void end(Row row, Picoseconds time);

  /// Puts a slice inside the open slice of a row, after any other slices there. `slice.track` is
  /// ignored. If `end_ps` is kNever, the outer slice must not be ended either.
  void nest(Row row, const TimelineSlice& slice, Picoseconds begin_ps, Picoseconds end_ps);

  /// An arrow joins two slices. Call each function just after its slice has begun, with the same
  /// row and time.
  Arrow begin_arrow(Row row, Picoseconds time);
  void end_arrow(Arrow arrow, Row row, Picoseconds time);

  /// Sets the counter that is shown as "GROUP NAME".
  void count(Process process, const std::string& group, const char* name, double value,
             Picoseconds time);

  /// The time of the earliest entry that did not fit, if any.
  std::optional<Picoseconds> full_at_ps() const { return full_at_ps_; }

  void close();

 private:
  struct Track {
    using Ending = std::pair<Picoseconds, Row>;

    std::set<Row> free_rows;
    /// The rows whose last slice has been given an end time, which may still be in the future.
    std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
  };

  struct RowPlace {
    Process process;
    std::size_t id;  ///< rows and processes share one series of ids
    Track* track;
  };

  bool take_room(Picoseconds time);
  Row free_row(Process process, const std::string& track_name, Picoseconds time);
  void write_begin(Row row, const TimelineSlice& slice, Picoseconds time);
  void write_on_row(char phase, Row row, Picoseconds time, const std::string& more_fields = "");
  void write_event(char phase, Process process, std::size_t id, const std::string& fields);

  OutputFile& file_;
  std::int64_t room_;
  std::optional<Picoseconds> full_at_ps_;
  std::size_t last_id_ = 0;
  Arrow last_arrow_ = 0;
  bool has_events_ = false;
  std::map<std::pair<Process, std::string>, Track> tracks_;
  std::vector<RowPlace> rows_;
};

}  // namespace weft
