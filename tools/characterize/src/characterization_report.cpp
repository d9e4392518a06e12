#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/characterize/characterization_report.hpp>
#include <weft/report/page.hpp>
#include <weft/runners/study_json.hpp>

namespace weft {
namespace {

using Burst = std::optional<SwitchBenchmarks::Burst>;

/// The rates of all the sending ports together.
struct Rates {
  Rates(const Characterization& study, const FrameFigures& figures, double load)
      : wire_gbps(load * ratio(study.line_rate(), kGbps)),
        packets_per_second(
            wire_gbps * 1e9 / 8 /
            (figures.mean_bytes + static_cast<double>(study.plan().link.framing.gap_bytes()))),
        frame_gbps(packets_per_second * figures.mean_bytes * 8 / 1e9) {}

  double wire_gbps;  ///< with the preamble and the gap
  double packets_per_second;
  double frame_gbps;
};

bool is_imix(const FrameFigures& figures) { return figures.name == "imix"; }

std::string frame_label(const FrameFigures& figures) {
  return is_imix(figures) ? "IMIX" : with_commas(std::llround(figures.mean_bytes)) + " B";
}

std::string latency_measure(const Characterization& study) {
  return SwitchBench::times_from_tail(study.plan(), study.node()) ? "last bit in to first bit out"
                                                                  : "first bit in to first bit out";
}

double mean_ns(const SwitchBenchmarks::Latency& latency) {
  return latency.mean_ps / static_cast<double>(kNanosecond);
}

Bytes burst_bytes(const FrameFigures& figures, const Burst& burst) {
  return std::llround(figures.mean_bytes * static_cast<double>(burst->frames));
}

CaptionedTable throughput_table(const Characterization& study) {
  TextTable table{
      {"Frame", "Of line rate", "Gb/s on the wire", "Gb/s of frames", "Million packets/s"}};
  for (const FrameFigures& figures : study.figures()) {
    const Rates rates(study, figures, figures.load);
    table.rows.push_back({frame_label(figures), fmt::format("{:.1f}%", 100 * figures.load),
                          fmt::format("{:.1f}", rates.wire_gbps),
                          fmt::format("{:.1f}", rates.frame_gbps),
                          fmt::format("{:.1f}", rates.packets_per_second / 1e6)});
  }
  return {"Throughput",
          "The greatest load at which no frame is lost or held back and no queue grows, over all "
          "ports.",
          table};
}

CaptionedTable latency_table(const Characterization& study) {
  TextTable table{{"Frame", "Of line rate", "Mean ns", "p99.9 ns", "Maximum ns", "Lost"}};
  for (const FrameFigures& figures : study.figures()) {
    for (const auto& [share, latency] : figures.latencies) {
      table.rows.push_back(
          {frame_label(figures), fmt::format("{:.1f}%", 100 * share * figures.load),
           fmt::format("{:.1f}", mean_ns(latency)), fmt::format("{:.1f}", in_ns(latency.p999_ps)),
           fmt::format("{:.1f}", in_ns(latency.max_ps)), with_commas(latency.lost_frames)});
    }
  }
  return {
      "Latency",
      "The switch's own, " + latency_measure(study) + ", at 10, 50, 90 and 100% of the throughput.",
      table};
}

CaptionedTable burst_table(const Characterization& study) {
  TextTable table{{"Frame", "All ports: frames", "Size", "Two into one: frames", "Size"}};
  for (const FrameFigures& figures : study.figures()) {
    const auto cells = [&](const Burst& burst, const char* unless) {
      if (!burst) return Texts{unless, ""};
      const std::string over = burst->is_lower_bound ? "over " : "";
      return Texts{over + with_commas(burst->frames),
                   over + format_size(burst_bytes(figures, burst))};
    };
    table.rows.push_back(Texts{frame_label(figures)} + cells(figures.back_to_back, "no limit") +
                         cells(figures.two_into_one, "too few ports"));
  }
  return {"Bursts",
          "What each sending port can send at line rate before a frame is lost or held back.",
          table};
}

Json burst_json(const FrameFigures& figures, const Burst& burst) {
  if (!burst) return {};
  return {{"frames", burst->frames},
          {"bytes", burst_bytes(figures, burst)},
          {"is_lower_bound", burst->is_lower_bound}};
}

Json frame_json(const Characterization& study, const FrameFigures& figures) {
  const Rates rates(study, figures, figures.load);
  Json latencies = Json::array();
  for (const auto& [share, latency] : figures.latencies) {
    latencies.push_back({{"load", json_number(share * figures.load)},
                         {"mean_ns", mean_ns(latency)},
                         {"p999_ns", in_ns(latency.p999_ps)},
                         {"max_ns", in_ns(latency.max_ps)},
                         {"lost_frames", latency.lost_frames}});
  }
  return {{"frame", figures.name},
          {"frame_bytes", json_number(figures.mean_bytes)},
          {"throughput",
           {{"load", json_number(figures.load)},
            {"wire_gbps", json_number(rates.wire_gbps)},
            {"frame_gbps", json_number(rates.frame_gbps)},
            {"packets_per_second", std::llround(rates.packets_per_second)}}},
          {"latency", latencies},
          {"back_to_back_burst", burst_json(figures, figures.back_to_back)},
          {"two_into_one_burst", burst_json(figures, figures.two_into_one)}};
}

std::vector<Chart> throughput_charts(const Characterization& study) {
  const Axis frame{"Frame size", "B", true};
  Chart bits{"Throughput", frame, {"On the wire", "Gb/s"}};
  Chart packets{"Packet rate", frame, {"Million packets a second", "", true}};
  for (Chart* chart : {&bits, &packets})
    chart->series = {{"measured", Series::Style::kJoinedPoints},
                     {"line rate", Series::Style::kThreshold},
                     {"IMIX", Series::Style::kPoints}};
  for (const FrameFigures& figures : study.figures()) {
    const auto add = [&](std::size_t series, double load) {
      const Rates rates(study, figures, load);
      bits.series[series].points.push_back({figures.mean_bytes, rates.wire_gbps});
      if (load > 0)
        packets.series[series].points.push_back(
            {figures.mean_bytes, rates.packets_per_second / 1e6});
    };
    add(is_imix(figures) ? 2 : 0, figures.load);
    if (!is_imix(figures)) add(1, 1);
  }
  for (Chart* chart : {&bits, &packets}) {
    for (Series& series : chart->series)
      std::sort(series.points.begin(), series.points.end(),
                [](const auto& a, const auto& b) { return a.x < b.x; });
  }
  return {bits, packets};
}

/// Draws only the first, the middle and the last two sizes, since more lines could not be told
/// apart.
std::vector<Chart> latency_charts(const Characterization& study) {
  const Axis load{"Share of the line rate", "%"};
  Chart mean{"Mean latency", load, {"Latency", "ns"}};
  Chart tail{"99.9th percentile", load, {"Latency", "ns"}};
  const std::size_t count = study.figures().size();
  for (std::size_t place = 0; place < count; ++place) {
    if (place != 0 && place != count / 2 && place + 2 < count) continue;
    const FrameFigures& figures = study.figures()[place];
    for (Chart* chart : {&mean, &tail})
      chart->series.push_back({frame_label(figures), Series::Style::kJoinedPoints});
    for (const auto& [share, latency] : figures.latencies) {
      mean.series.back().points.push_back({100 * share * figures.load, mean_ns(latency)});
      tail.series.back().points.push_back({100 * share * figures.load, in_ns(latency.p999_ps)});
    }
  }
  return {mean, tail};
}

}  // namespace

Conclusion conclusion_of(const Characterization& study) {
  const auto& [smallest_bytes, searched_to_bytes, short_again_bytes] = study.line_rate_frames();
  Conclusion conclusion{smallest_bytes ? fmt::format("The smallest frame at line rate is {} B",
                                                     with_commas(*smallest_bytes))
                                       : fmt::format("No frame of up to {} B goes at line rate",
                                                     with_commas(searched_to_bytes))};
  for (const Bytes bytes : short_again_bytes) {
    conclusion.lines.push_back(
        fmt::format("Frames of {} B fall short again: they take one more cell or datapath beat.",
                    with_commas(bytes)));
  }
  conclusion.lines.push_back(fmt::format(
      "{} has {} under test, {} in all, {} at priority {}.",
      study.plan().topology.node(study.node()).name, counted(study.port_count(), "port"),
      format_rate(static_cast<double>(study.line_rate())),
      study.request().pattern == "mesh" ? "in a full mesh" : "in pairs", study.priority()));
  return conclusion;
}

std::vector<CaptionedTable> tables_of(const Characterization& study) {
  return {throughput_table(study), latency_table(study), burst_table(study)};
}

std::string characterization_json(const Characterization& study) {
  const Characterization::LineRateFrames& line_rate = study.line_rate_frames();
  Json frames = Json::array();
  for (const FrameFigures& figures : study.figures()) frames.push_back(frame_json(study, figures));
  Texts warnings;
  for (const Finding& warning : study.warnings())
    warnings.push_back(warning.where + ": " + warning.message);
  return json_document({{"device", study.plan().topology.node(study.node()).name},
                        {"ports", study.port_count()},
                        {"line_rate_gbps", json_number(ratio(study.line_rate(), kGbps))},
                        {"pattern", study.request().pattern},
                        {"priority", study.priority()},
                        {"smallest_line_rate_frame_bytes",
                         line_rate.smallest_bytes ? Json(*line_rate.smallest_bytes) : Json()},
                        {"short_again_frame_bytes", line_rate.short_again_bytes},
                        {"latency_measure", latency_measure(study)},
                        {"frames", frames},
                        {"warnings", warnings}});
}

std::string characterization_page(const Characterization& study) {
  Page page("Characterization", study.request().scenario_path);
  const Conclusion conclusion = conclusion_of(study);
  page.add_verdict(
      study.line_rate_frames().smallest_bytes ? Page::Tone::kGood : Page::Tone::kWarning,
      conclusion.headline, conclusion.lines);
  page.add_findings(study.warnings());
  const std::vector<std::vector<Chart>> charts{throughput_charts(study), latency_charts(study), {}};
  std::size_t section = 0;
  for (const auto& [title, caption, table] : tables_of(study)) {
    page.add_heading(title);
    page.add_paragraph(caption);
    page.add_charts(charts[section++]);
    page.add_table(table, "characterize.json");
  }
  page.add_settings(study.scenario());
  return page.html();
}

}  // namespace weft
