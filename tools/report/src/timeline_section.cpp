#include "timeline_section.hpp"

#include <fmt/format.h>

namespace weft {
namespace {

constexpr std::size_t kMaxTimelines = 4;

/// A column for each activity that took any time.
TextTable totals_of(const GpuTimeline& timeline) {
  TextTable table{{"GPU"}};
  for (const GpuTimeline::Row& row : timeline.rows) table.rows.push_back({row.name});
  for (std::size_t activity = 0; activity < timeline.activities.size(); ++activity) {
    if (timeline.total_ps(activity) == 0) continue;
    table.headings.push_back(timeline.activities[activity].name);
    for (std::size_t row = 0; row < timeline.rows.size(); ++row)
      table.rows[row].push_back(format_duration(timeline.rows[row].total_ps(activity)));
  }
  return table;
}

}  // namespace

void add_timelines(Page& page, const std::vector<NamedSource>& sources, Picoseconds end_ps) {
  std::size_t shown = 0;
  for (const auto& [name, source] : sources) {
    const std::optional<GpuTimeline> timeline = source->gpu_timeline(end_ps);
    if (!timeline || timeline->length_ps == 0) continue;
    if (shown == kMaxTimelines)
      return page.add_paragraph(fmt::format("These are the first {} jobs.", kMaxTimelines));
    if (shown++ == 0) {
      page.add_heading("Timeline");
      page.add_paragraph(
          "A GPU's band shows what it computes, or the communication that it waits for, which is "
          "exposed. The strips below it show when its calls are outstanding, hidden or not.");
    }
    page.add_timeline(
        fmt::format("{}: {}", name, timeline->subject), *timeline,
        fmt::format(
            "{}It begins at {} and lasts {}. Within each {}, heights are shares of the time.",
            timeline->is_cut_short ? "The run ended before this was over. " : "",
            format_duration(timeline->start_ps), format_duration(timeline->length_ps),
            format_duration(timeline->bin_ps)));
    page.add_folded("Each GPU's totals", totals_of(*timeline));
  }
}

}  // namespace weft
