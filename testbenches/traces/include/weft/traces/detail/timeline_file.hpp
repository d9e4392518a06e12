#pragma once

#include <map>
#include <optional>
#include <queue>
#include <set>

#include <weft/harness/output_file.hpp>
#include <weft/traffic/rank_log.hpp>

namespace weft {

/// Writes a timeline as it goes, in the JSON of Chrome's trace events, which Perfetto opens.
///
/// Perfetto drops a slice that overlaps another on its row without lying inside it. So a track has
/// as many rows as it has slices at once. And it rounds to nanoseconds, where a start and a length
/// could add up to beyond the next start. So each slice is a pair of events.
class TimelineFile {
 public:
  /// A heading over some tracks, such as a rank or a device.
  using Process = std::size_t;
  using Row = std::size_t;
  using Arrow = std::int64_t;

  /// Of slices and counter values. They take about 200 B each, and Perfetto reads them in a
  /// browser.
  static constexpr std::int64_t kMaxEntries = 2'000'000;

  explicit TimelineFile(OutputFile& file, std::int64_t max_entries = kMaxEntries);

  Process add_process(const std::string& name);

  /// A track's slices must begin in order of time. Gives nothing if the file is full. A slice that
  /// never ends is shown as such.
  std::optional<Row> begin(Process process, const TimelineSlice& slice, Picoseconds time);
  void end(Row row, Picoseconds time);

  /// Puts a slice inside the one that is open on a row, after any others there. Its track is not
  /// used. If it ends at kNever, the outer one may not end either.
  void nest(Row row, const TimelineSlice& slice, Picoseconds begin_ps, Picoseconds end_ps);

  /// An arrow joins the slices that have just begun on two rows, at those times.
  Arrow begin_arrow(Row row, Picoseconds time);
  void end_arrow(Arrow arrow, Row row, Picoseconds time);

  /// Sets the counter that is shown as "GROUP NAME".
  void count(Process process, const std::string& group, const char* name, double value,
             Picoseconds time);

  /// The earliest time of anything that there was no room for.
  std::optional<Picoseconds> full_at_ps() const { return full_at_ps_; }

  void close();

 private:
  struct Track {
    using Ending = std::pair<Picoseconds, Row>;

    std::set<Row> free_rows;
    /// Rows whose last slice has been given its end, which may be still to come.
    std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
  };

  struct RowPlace {
    Process process;
    std::size_t id;  ///< from the same count as the processes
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
