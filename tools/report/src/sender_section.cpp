#include "sender_section.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/traces/detail/sender_curves.hpp>

namespace weft {
namespace {

constexpr std::int64_t kMaxSenders = 8;
constexpr std::int64_t kStretches = 300;

/// Thins a curve. It keeps both ends, and the lowest and highest point of each time interval, so no
/// peak is lost.
Series outline_of(const std::string& name, const SenderCurves::Curve& curve) {
  Series series{name};
  if (curve.empty()) return series;
  const Picoseconds stretch_ps = (curve.back().first - curve.front().first) / kStretches + 1;
  std::set<SenderCurves::Curve::const_iterator> kept{curve.begin(), curve.end() - 1};
  for (auto first = curve.begin(); first != curve.end();) {
    const auto last = std::find_if(first, curve.end(), [&](const auto& point) {
      return point.first >= first->first + stretch_ps;
    });
    const auto [lowest, highest] = std::minmax_element(
        first, last, [](const auto& a, const auto& b) { return a.second < b.second; });
    kept.insert({lowest, highest});
    first = last;
  }
  for (const auto point : kept) series.points.push_back({in_ns(point->first), point->second});
  return series;
}

}  // namespace

void add_senders(Page& page, const Topology& topology,
                 const std::map<FlowId, FollowedFlow>& flows) {
  const Axis time{"time", "ns"};
  Chart rate{"Rate allowed", time, {"rate", "Gb/s"}};
  Chart window{"Congestion window", time, {"window", "B"}};
  Chart round_trip{"Round trip", time, {"round trip", "ns"}};
  std::int64_t shown = 0;
  for (const auto& [id, followed] : flows) {
    if (shown == kMaxSenders) break;
    const SenderCurves curves(followed.data());
    if (curves.rate_gbps.empty() && curves.window_bytes.empty() && curves.round_trip_ns.empty())
      continue;
    ++shown;
    const std::string name =
        fmt::format("flow {}, {}", id, topology.node(followed.data_sender()).name);
    rate.series.push_back(outline_of(name, curves.rate_gbps));
    window.series.push_back(outline_of(name, curves.window_bytes));
    round_trip.series.push_back(outline_of(name, curves.round_trip_ns));
  }
  if (shown == 0) return;
  page.add_heading("Senders");
  page.add_paragraph(fmt::format(
      "The queue pairs of {} of {}. Without congestion control they have no rate or window. "
      "senders.csv has every value.",
      shown, counted(static_cast<std::int64_t>(flows.size()), "traced flow")));
  page.add_charts({rate, window, round_trip});
}

}  // namespace weft
