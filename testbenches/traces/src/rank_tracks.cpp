#include <algorithm>

#include <fmt/format.h>

#include <weft/traces/detail/rank_tracks.hpp>

namespace weft {

RankTracks::RankTracks(TimelineFile& file, Testbench& bench, const NumberChoice& ranks)
    : file_(file), bench_(bench) {
  const Topology& topology = bench.plan().fabric.topology;
  // Pad ranks with zeros, because Perfetto sorts names as text.
  const std::size_t digits = std::to_string(topology.host_count() - 1).size();
  std::int64_t last_rank = -1;
  for (const NamedSource& named : bench.plan().sources) {
    named.source->log_ranks([&](std::int64_t rank, HostId host) -> RankLog* {
      last_rank = std::max(last_rank, rank);
      if (!ranks.has(rank)) return nullptr;
      logs_.emplace_back().process = file_.add_process(
          fmt::format("{} rank {:0{}} ({})", named.name, rank, digits, topology.node(host).name));
      return &logs_.back();
    });
  }
  if (last_rank < 0) {
    throw ValueError("none of the traffic has ranks",
                     "use it with a collective, a training job, a Chakra trace or a GOAL schedule");
  }
  if (ranks.highest() > last_rank) {
    throw ValueError(fmt::format("no job has a rank {}", *ranks.highest()),
                     fmt::format("use 0 to {}", last_rank));
  }
}

Picoseconds RankTracks::look(Picoseconds /*now*/) {
  flush();
  const Picoseconds event_ps = bench_.wheel().next_event_time();
  return event_ps == kNever ? kNever : (event_ps / kMillisecond + 1) * kMillisecond;
}

void RankTracks::flush() {
  std::vector<std::pair<Log*, const Note*>> notes;
  for (Log& log : logs_) {
    for (const Note& note : log.notes) notes.emplace_back(&log, &note);
  }
  std::stable_sort(notes.begin(), notes.end(), [](const auto& a, const auto& b) {
    return a.second->time_ps < b.second->time_ps;
  });
  for (const auto& [log, note] : notes) write(*log, *note);
  for (Log& log : logs_) log.notes.clear();
}

void RankTracks::write(Log& log, const Note& note) {
  if (note.begun) {
    if (const auto row = file_.begin(log.process, *note.begun, note.time_ps))
      log.open_rows[note.key] = *row;
  } else if (const auto open = log.open_rows.extract(note.key)) {
    file_.end(open.mapped(), note.time_ps);
  }
}

}  // namespace weft
