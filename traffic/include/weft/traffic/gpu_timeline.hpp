#pragma once

#include <numeric>
#include <string>
#include <vector>

#include <weft/base/units.hpp>

namespace weft {

/// What a few of a job's GPUs did over a stretch of time. The stretch is cut into bins of equal
/// width.
struct GpuTimeline {
  /// Something that a GPU can spend time on, such as a forward pass.
  struct Activity {
    /// A GPU is in at most one activity at a time, not counting `kOutstanding` activities. Those
    /// show when calls are in progress. The n-th `kExposed` activity is the wait for the calls of
    /// the n-th `kOutstanding` activity.
    enum class Role : std::uint8_t { kCompute, kExposed, kIdle, kOutstanding };

    std::string name;
    Role role = Role::kCompute;
  };

  /// The time that an activity took in each bin. Bins beyond the end of the list have no time.
  using Track = std::vector<Picoseconds>;

  /// The tracks of one GPU.
  struct Row {
    std::string name;
    std::vector<Track> tracks{};  ///< by activity

    Picoseconds total_ps(std::size_t activity) const {
      return std::accumulate(tracks[activity].begin(), tracks[activity].end(), Picoseconds{0});
    }
  };

  /// The total time of an activity in all rows.
  Picoseconds total_ps(std::size_t activity) const {
    Picoseconds sum_ps = 0;
    for (const Row& row : rows) sum_ps += row.total_ps(activity);
    return sum_ps;
  }

  std::string subject;  ///< such as "step 1 of 20, on 4 of 32 GPUs"
  std::vector<Activity> activities{};
  std::vector<Row> rows{};
  Picoseconds start_ps = 0;
  Picoseconds length_ps = 0;  ///< the last bin ends here, so it may be narrower than the others
  Picoseconds bin_ps = 1;
  bool is_cut_short = false;  ///< true if the run ended before the stretch did
};

}  // namespace weft
