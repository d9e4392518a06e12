#pragma once

#include <optional>

#include <weft/traffic/collective.hpp>
#include <weft/traffic/gpu_timeline.hpp>

namespace weft {

/// Records one GPU's row of a timeline, on that GPU's thread. Whenever the bins run out, their
/// width doubles. So the memory is bounded, and the sums stay exact.
class RowRecorder {
 public:
  /// An index among the timeline's activities.
  using Activity = std::size_t;

  /// About one bin for each pixel of a report.
  static constexpr std::int64_t kMaxBins = 1024;

  RowRecorder(std::string name, std::size_t activities, Picoseconds start_ps);

  /// Moves the GPU to another activity, or to none. The time may be in the past, but not before the
  /// time of the last change.
  void enter(std::optional<Activity> activity, Picoseconds time_ps);
  /// Adds `change` to the calls in progress of an activity. The activity lasts while it has any
  /// calls.
  void count_calls(Activity activity, int change, Picoseconds now);

  /// Gives a timeline these rows and sets its times. The rows must have the same start. Whatever is
  /// still in progress lasts until `end_ps`.
  static void fill(GpuTimeline& timeline, std::vector<RowRecorder> rows, Picoseconds end_ps);

 private:
  struct Calls {
    std::int64_t count = 0;
    Picoseconds since_ps = 0;
  };

  void add_span(Activity activity, Picoseconds from_ps, Picoseconds to_ps);
  void widen_bins_for(Picoseconds length_ps);

  GpuTimeline::Row row_;
  std::vector<Calls> calls_;  ///< by activity
  std::optional<Activity> current_;
  Picoseconds since_ps_;
  Picoseconds start_ps_;
  Picoseconds length_ps_ = 0;
  Picoseconds bin_ps_ = 1;
};

/// Returns up to `max_count` numbers below `count`, evenly spaced from the first to the last.
std::vector<Rank> evenly_chosen(Rank count, Rank max_count);

}  // namespace weft
