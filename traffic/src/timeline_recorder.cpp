#include "timeline_recorder.hpp"

#include <algorithm>

namespace weft {

RowRecorder::RowRecorder(std::string name, std::size_t activities, Picoseconds start_ps)
    : row_{std::move(name), std::vector<GpuTimeline::Track>(activities)},
      calls_(activities),
      since_ps_(start_ps),
      start_ps_(start_ps) {}

void RowRecorder::enter(std::optional<Activity> activity, Picoseconds time_ps) {
  if (current_) add_span(*current_, since_ps_, time_ps);
  current_ = activity;
  since_ps_ = time_ps;
}

void RowRecorder::count_calls(Activity activity, int change, Picoseconds now) {
  Calls& calls = calls_[activity];
  if (calls.count > 0) add_span(activity, calls.since_ps, now);
  calls = {calls.count + change, now};
}

void RowRecorder::fill(GpuTimeline& timeline, std::vector<RowRecorder> rows, Picoseconds end_ps) {
  for (RowRecorder& row : rows) {
    row.enter(std::nullopt, end_ps);
    for (Activity activity = 0; activity < row.calls_.size(); ++activity)
      row.count_calls(activity, 0, end_ps);
    timeline.length_ps = std::max(timeline.length_ps, row.length_ps_);
  }
  for (RowRecorder& row : rows) {
    row.widen_bins_for(timeline.length_ps);
    timeline.start_ps = row.start_ps_;
    timeline.bin_ps = row.bin_ps_;
    timeline.rows.push_back(std::move(row.row_));
  }
}

void RowRecorder::add_span(Activity activity, Picoseconds from_ps, Picoseconds to_ps) {
  if (to_ps <= from_ps) return;
  from_ps -= start_ps_;
  to_ps -= start_ps_;
  widen_bins_for(to_ps);
  GpuTimeline::Track& track = row_.tracks[activity];
  const std::int64_t bins = divide_up(to_ps, bin_ps_);
  track.resize(std::max<std::size_t>(track.size(), bins));
  for (std::int64_t bin = from_ps / bin_ps_; bin < bins; ++bin) {
    const Picoseconds edge_ps = bin * bin_ps_;
    track[bin] += std::min<Picoseconds>(to_ps, edge_ps + bin_ps_) - std::max(from_ps, edge_ps);
  }
}

void RowRecorder::widen_bins_for(Picoseconds length_ps) {
  length_ps_ = std::max(length_ps_, length_ps);
  for (; length_ps_ > kMaxBins * bin_ps_; bin_ps_ += bin_ps_) {
    for (GpuTimeline::Track& track : row_.tracks) {
      GpuTimeline::Track wider((track.size() + 1) / 2);
      for (std::size_t bin = 0; bin < track.size(); ++bin) wider[bin / 2] += track[bin];
      track = std::move(wider);
    }
  }
}

std::vector<Rank> evenly_chosen(Rank count, Rank max_count) {
  std::vector<Rank> chosen(std::min(count, max_count));
  const auto gaps = static_cast<std::int64_t>(chosen.size()) - 1;
  for (std::int64_t place = 1; place <= gaps; ++place)
    chosen[place] = static_cast<Rank>(scale(count - 1, place, gaps));
  return chosen;
}

}  // namespace weft
