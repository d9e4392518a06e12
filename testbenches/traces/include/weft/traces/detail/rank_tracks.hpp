#pragma once

#include <deque>
#include <unordered_map>

#include <weft/harness/testbench.hpp>
#include <weft/traces/detail/number_choice.hpp>
#include <weft/traces/detail/timeline_file.hpp>

namespace weft {

/// Puts in a timeline what the chosen ranks of every job do. Each rank keeps notes on its own
/// thread. Those of each millisecond are then written in order of time, so the file is the same on
/// any number of threads.
class RankTracks final : public Probe {
 public:
  /// Must be made before the simulation starts, which must not go on after this is gone. Throws
  /// ValueError.
  RankTracks(TimelineFile& file, Testbench& bench, const NumberChoice& ranks);

  Picoseconds look(Picoseconds now) override;

  /// Writes the notes so far. All hosts must be at rest.
  void flush();

 private:
  struct Note {
    Picoseconds time_ps;
    RankLog::Key key;
    std::optional<TimelineSlice> begun;  ///< or else it ends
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
