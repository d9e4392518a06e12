#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <weft/base/detail/text.hpp>
#include <weft/harness/result_json.hpp>
#include <weft/report/page.hpp>

#include "assets.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMaxRows = 1000;

std::string escape(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

std::string element(const std::string& tag, const std::string& text, const std::string& css = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, css.empty() ? "" : " class=\"" + css + '"',
                     escape(text));
}

Json to_json(const Axis& axis) {
  return {{"title", axis.title},
          {"unit", axis.unit},
          {"logarithmic", axis.is_logarithmic},
          {"ticks", axis.ticks}};
}

Json to_json(const Chart& chart) {
  constexpr std::array kStyles{"curve",  "threshold", "joined", "points",
                               "passed", "failed",    "faint"};
  Json all = Json::array();
  for (const Series& series : chart.series) {
    if (series.points.empty()) continue;
    Json points = Json::array();
    for (const auto& [x, y, error] : series.points) points.push_back({x, y, error});
    for (std::size_t i = 0; i < series.labels.size(); ++i) points[i].push_back(series.labels[i]);
    std::sort(points.begin(), points.end());
    all.push_back({{"name", series.name},
                   {"style", kStyles.at(static_cast<std::size_t>(series.style))},
                   {"points", points}});
  }
  return {{"x", to_json(chart.x)},
          {"y", to_json(chart.y)},
          {"series", all},
          {"fromZero", chart.starts_at_zero}};
}

Json to_json(const TopologyMap& map) {
  const auto rounded = [](double share) { return std::round(share * 1e4) / 1e4; };
  std::vector<double> shares = map.shares;
  for (double& share : shares) share = rounded(share);
  Json links = Json::array();
  for (const auto& [a, b, share] : map.links) links.push_back({a, b, rounded(share)});
  return {{"measure", map.measure}, {"harmful", map.is_harmful}, {"names", map.names},
          {"tiers", map.tiers},     {"shares", shares},          {"links", links},
          {"grid", map.grid}};
}

/// A track as a whole percentage for each bin, with run-length coding: -n repeats the previous
/// value n times. Each bin's rounding error is carried to the next, so that an activity below half
/// a percent still shows.
std::vector<int> packed_percents(const GpuTimeline& timeline, const GpuTimeline::Track& track) {
  std::vector<int> packed;
  int last = -1;
  double owed = 0;
  Picoseconds left_ps = timeline.length_ps;
  for (std::size_t bin = 0; bin < track.size() && left_ps > 0; ++bin, left_ps -= timeline.bin_ps) {
    owed += 100 * ratio(track[bin], std::min(left_ps, timeline.bin_ps));
    const int percent = std::clamp(static_cast<int>(std::floor(owed + 0.5)), 0, 100);
    owed -= percent;
    if (percent != last) {
      packed.push_back(last = percent);
    } else if (packed.back() < 0) {
      --packed.back();
    } else {
      packed.push_back(-1);
    }
  }
  return packed;
}

Json to_json(const GpuTimeline& timeline) {
  constexpr std::array kRoles{"compute", "exposed", "idle", "outstanding"};
  Json activities = Json::array();
  for (const auto& [name, role] : timeline.activities) {
    const double filled_rows = ratio(timeline.total_ps(activities.size()), timeline.length_ps);
    activities.push_back({{"name", name},
                          {"role", kRoles.at(static_cast<std::size_t>(role))},
                          {"share", filled_rows / static_cast<double>(timeline.rows.size())}});
  }
  Json rows = Json::array();
  for (const GpuTimeline::Row& row : timeline.rows) {
    Json tracks = Json::array();
    for (const GpuTimeline::Track& track : row.tracks)
      tracks.push_back(packed_percents(timeline, track));
    rows.push_back({{"name", row.name}, {"tracks", tracks}});
  }
  return {{"length", in_ns(timeline.length_ps)},
          {"bin", in_ns(timeline.bin_ps)},
          {"activities", activities},
          {"rows", rows}};
}

/// Escapes every "<" in the JSON, because a script element ends at the first "</script", even
/// within a string.
std::string figure(const std::string& css, const std::string& title, const Json& data,
                   const std::string& note) {
  std::string json;
  for (const char letter : data.dump(-1, ' ', false, Json::error_handler_t::replace))
    json += letter == '<' ? "\\u003c" : std::string(1, letter);
  return fmt::format(
      R"(<figure class="{}">{}<div><canvas role="img" aria-label="{}"></canvas></div>{})"
      "<script type=\"application/json\">{}</script></figure>\n",
      css, element("figcaption", title), escape(title),
      note.empty() ? "" : element("p", note, "note"), json);
}

}  // namespace

Page::Page(const std::string& kind, const std::string& scenario_path)
    : Page(scenario_path == Scenario::kNoFile
               ? Page(kind, "Unnamed scenario", "")
               : Page(kind, std::filesystem::path(scenario_path).stem(), scenario_path)) {}

Page::Page(const std::string& kind, const std::string& name, const std::string& note) {
  title_ = escape(fmt::format("{}: Weft {} report", name, lowercase(kind)));
  header_ = element("p", fmt::format("Weft {} · {} report", version(), kind), "kind") +
            element("h1", name) + element("p", note, "note");
}

void Page::add_verdict(Tone tone, const std::string& headline,
                       const std::vector<std::string>& lines) {
  constexpr std::array kTones{"good", "bad", "warning"};
  body_ += fmt::format(R"(<div class="verdict {}">{})", kTones.at(static_cast<std::size_t>(tone)),
                       element("strong", headline));
  for (const std::string& line : lines) body_ += element("p", line);
  body_ += "</div>\n";
}

void Page::add_heading(const std::string& heading) {
  contents_ += fmt::format(R"(<a href="#part{}">{}</a>)", ++headings_, escape(heading));
  body_ += fmt::format("<h2 id=\"part{}\">{}</h2>\n", headings_, escape(heading));
}

void Page::add_paragraph(const std::string& text) { body_ += element("p", text) + "\n"; }

void Page::add_tiles(const std::vector<Tile>& tiles) {
  body_ += R"(<dl class="tiles">)";
  for (const auto& [label, value] : tiles)
    body_ += "<div>" + element("dt", label) + element("dd", value) + "</div>";
  body_ += "</dl>\n";
}

void Page::add_findings(const Findings& findings) {
  body_ += R"(<ul class="findings">)";
  for (const auto& [kind, where, message] : findings) {
    const bool names_place = message.find(where) != std::string::npos;
    body_ += fmt::format(R"(<li data-kind="{}">{}<span>{}{}</span></li>)", escape(kind),
                         element("span", kind, "tag"),
                         names_place ? "" : element("b", where) + ": ", escape(message));
  }
  body_ += "</ul>\n";
}

void Page::add_table(const TextTable& table, const std::string& whole_file) {
  std::vector<std::string> css;
  for (std::size_t i = 0; i < table.headings.size(); ++i)
    css.emplace_back(table.is_numeric(i) ? "number" : "");
  const auto add_row = [&](const char* tag, const TextTable::Row& row) {
    body_ += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) body_ += element(tag, row[i], css[i]);
    body_ += "</tr>\n";
  };
  body_ += R"(<div class="table"><table><thead>)";
  add_row("th", table.headings);
  body_ += "</thead><tbody>";
  const std::size_t shown = whole_file.empty() ? table.rows.size() : kMaxRows;
  for (std::size_t i = 0; i < std::min(shown, table.rows.size()); ++i) add_row("td", table.rows[i]);
  body_ += "</tbody></table></div>\n";
  if (shown >= table.rows.size()) return;
  add_paragraph(fmt::format("These are the first {} of {} rows; {} has them all.", shown,
                            table.rows.size(), whole_file));
}

void Page::add_folded(const std::string& summary, const TextTable& table,
                      const std::string& whole_file) {
  body_ += "<details>" + element("summary", summary);
  add_table(table, whole_file);
  body_ += "</details>\n";
}

void Page::add_bar(const std::string& label, const std::vector<Part>& parts) {
  std::string bar;
  std::string legend;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].amount <= 0) continue;
    bar += fmt::format(R"(<i class="part{}" style="flex-grow:{}"></i>)", i, parts[i].amount);
    legend += fmt::format(R"(<span><i class="part{}"></i>{} {}</span>)", i, escape(parts[i].name),
                          element("b", parts[i].text));
  }
  body_ += fmt::format(R"(<div class="bar">{}<div>{}</div><p class="legend">{}</p></div>)",
                       element("p", label), bar, legend);
}

void Page::add_charts(const std::vector<Chart>& charts) {
  body_ += R"(<div class="charts">)";
  for (const Chart& chart : charts) {
    const Json data = to_json(chart);
    if (!data["series"].empty()) body_ += figure("chart", chart.title, data, chart.note);
  }
  body_ += "</div>\n";
}

void Page::add_map(const TopologyMap& map) {
  body_ += figure("map", map.title, to_json(map), map.note);
}

void Page::add_timeline(const std::string& title, const GpuTimeline& timeline,
                        const std::string& note) {
  body_ += figure("timeline", title, to_json(timeline), note);
}

void Page::add_settings(const Scenario& scenario, const std::vector<std::string>& varied_keys) {
  TextTable given{{"Key", "Value", "Meaning"}};
  TextTable all = given;
  for (const auto& [key, text, declaration] : scenario.settings.resolved()) {
    std::string meaning = declaration->description;
    meaning.erase(std::remove(meaning.begin(), meaning.end(), '`'), meaning.end());
    const bool is_varied = std::count(varied_keys.begin(), varied_keys.end(), key) != 0;
    all.rows.push_back({key, is_varied ? "varied" : text, meaning});
    const bool is_given = scenario.settings.is_given(key) || starts_with(key, "override.");
    if (is_given || is_varied || key == "seed") given.rows.push_back(all.rows.back());
  }
  add_heading("Settings");
  add_table(given, "scenario.toml");
  add_folded(fmt::format("All {} resolved settings", all.rows.size()), all, "scenario.toml");
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
<header>{}<nav>{}</nav></header>
<main>
{}</main>
<script>{}</script>
</body>
</html>
)",
                     title_, kPageStyle, header_, contents_, body_, kPageScript);
}

Series cumulative(const std::string& name, const Distribution& distribution) {
  Series series{name};
  if (distribution.count() == 0) return series;
  series.points.push_back({distribution.min(), 0});
  for (int percent = 1; percent <= 100; ++percent)
    series.points.push_back({distribution.percentile(percent), static_cast<double>(percent)});
  return series;
}

}  // namespace weft
