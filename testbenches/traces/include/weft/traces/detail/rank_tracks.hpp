#pragma once

#include <deque>
#include <unordered_map>

#include <weft/harness/testbench.hpp>
#include <weft/traces/detail/number_choice.hpp>
#include <weft/traces/detail/timeline_file.hpp>

namespace weft {

/// Writes the activity of the chosen ranks of every job to a timeline. Each rank takes notes on its
/// own thread. The notes of each millisecond are then written in order of time, so the file is the
/// same for any number of threads.
class RankTracks final : public Probe {
 public:
  /// Make it before the simulation starts, and keep it until the simulation ends. Throws
  /// ValueError.
  RankTracks(TimelineFile& file, Testbench& bench, const NumberChoice& ranks);

  Picoseconds look(Picoseconds now) override;

  /// Writes the notes so far. No host may be running.
  void flush();

 private:
  struct Note {
    Picoseconds time_ps;
    RankLog::Key key;
    std::optional<TimelineSlice> begun;  ///< unset if the note ends a slice
  };

  struct Log final : RankLog {
    void begin(Key key, TimelineSlice slice, Picoseconds now) override {
      notes.push_back({now, key, std::move(slice)});
    }
    void end(Key key, Picoseconds now) override { notes.push_back({now, key, std::nullopt}); }

    TimelineFile::Process process = 0;
    std::vector<Note> notes;
    std::unordered_map<Key, TimelineFile::Row> open_rows;
  };

  void write(Log& log, const Note& note);

  TimelineFile& file_;
  Testbench& bench_;
  std::deque<Log> logs_;
};

}  // namespace weft
