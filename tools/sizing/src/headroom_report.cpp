#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/report/page.hpp>
#include <weft/runners/study_json.hpp>
#include <weft/sizing/headroom_report.hpp>

namespace weft {
namespace {

using Link = HeadroomStudy::Link;

std::string rate_of(const LinkSizing& sizing) {
  return format_rate(static_cast<double>(sizing.rate));
}

std::string length_of(const LinkSizing& sizing) {
  return sizing.metres < 1000 ? fmt::format("{} m", sizing.metres)
                              : fmt::format("{} km", sizing.metres / 1000);
}

std::string bytes_text(Bytes bytes) { return with_commas(bytes) + " B"; }

bool has_table(const HeadroomStudy& study) { return !study.request().table_path.empty(); }

const LinkSizing& neediest_replay(const HeadroomStudy& study) {
  return HeadroomStudy::neediest_of(study.replay_links()).sizing;
}

struct BufferNames {
  const char* key;
  const char* axis;
};

BufferNames names_of(SizedBuffer buffer) {
  if (buffer == SizedBuffer::kHeadroom) return {"switch.pfc.headroom", "headroom"};
  if (buffer == SizedBuffer::kLane) return {"switch.credits.lane_buffer", "buffer of all lanes"};
  return {"link.replay.buffer", "replay buffer"};
}

/// Indexes the links by rate, and then by length.
std::map<BitsPerSecond, std::map<double, const Link*>> arranged(const std::vector<Link>& all) {
  std::map<BitsPerSecond, std::map<double, const Link*>> links;
  for (const Link& link : all) links[link.sizing.rate][link.sizing.metres] = &link;
  return links;
}

void add_terms(Json& json, const std::string& prefix, const LinkSizing& sizing) {
  for (const auto& term : sizing.terms)
    json[prefix + "formula." + term.key + "_bytes"] = term.bytes;
  for (const auto& term : sizing.measured)
    json[prefix + "simulated." + term.key + "_bytes"] = term.bytes;
}

Json link_json(const HeadroomStudy& study, std::size_t index) {
  const Link& link = study.links()[index];
  const LinkSizing& sizing = link.sizing;
  Json json{{"rate_gbps", json_number(ratio(sizing.rate, kGbps))},
            {"length_m", json_number(sizing.metres)},
            {"least_bytes", sizing.min_bytes},
            {"formula_bytes", sizing.formula_bytes}};
  if (study.has_credits()) {
    json["block_bytes"] = sizing.unit_bytes;
    json["lanes"] = sizing.lanes;
  } else if (study.buffer() == SizedBuffer::kHeadroom) {
    json["cell_bytes"] = sizing.unit_bytes;
    json["worst_frame_bytes"] = sizing.worst_frame_bytes;
  }
  add_terms(json, "", sizing);
  if (!study.replay_links().empty()) {
    const LinkSizing& replay = study.replay_links()[index].sizing;
    json["replay.least_bytes"] = replay.min_bytes;
    json["replay.formula_bytes"] = replay.formula_bytes;
    json["replay.frames"] = replay.frames;
    add_terms(json, "replay.", replay);
  }
  if (link.vendor)
    json.update({{"table_xoff_bytes", link.vendor->xoff_bytes}, {"verdict", link.verdict()}});
  return json;
}

Chart frame_size_chart(const LinkSizing& sizing) {
  Series stream{"a steady stream", Series::Style::kPoints};
  for (const auto& [frame_bytes, bytes] : sizing.by_frame_size)
    stream.points.push_back({static_cast<double>(frame_bytes), static_cast<double>(bytes)});
  const auto level = [&](const std::string& name, Bytes bytes) {
    return Series{name,
                  Series::Style::kThreshold,
                  {{stream.points.front().x, static_cast<double>(bytes)},
                   {stream.points.back().x, static_cast<double>(bytes)}}};
  };
  return {"Headroom used, by frame size",
          {"frame size", "bytes", true},
          {"headroom", "B"},
          {stream, level("the worst timing", sizing.min_bytes),
           level("the formula", sizing.formula_bytes)}};
}

std::vector<Chart> length_charts(const std::vector<Link>& all) {
  std::vector<Chart> charts;
  const auto by_rate = arranged(all);
  for (auto entry = by_rate.rbegin(); entry != by_rate.rend(); ++entry) {
    const auto& links = entry->second;
    if (links.size() < 2) continue;
    Series simulated{"least, by simulation", Series::Style::kJoinedPoints};
    Series vendor{"the table's xoff", Series::Style::kJoinedPoints};
    Series formula{"formula", Series::Style::kThreshold};
    for (const auto& [metres, link] : links) {
      const LinkSizing& sizing = link->sizing;
      simulated.points.push_back({metres, static_cast<double>(sizing.lanes * sizing.min_bytes)});
      formula.points.push_back({metres, static_cast<double>(sizing.lanes * sizing.formula_bytes)});
      if (link->vendor)
        vendor.points.push_back({metres, static_cast<double>(link->vendor->xoff_bytes)});
    }
    const bool is_wide = links.rbegin()->first > 1000 * links.begin()->first;
    charts.push_back({"At " + rate_of(links.begin()->second->sizing),
                      {"cable length", "m", is_wide},
                      {names_of(all.front().bench.buffer).axis, "B", is_wide},
                      {simulated, vendor, formula}});
  }
  return charts;
}

void add_terms(Page& page, const LinkSizing& sizing) {
  std::vector<Page::Part> parts;
  for (const auto& term : sizing.terms)
    parts.push_back({term.name, static_cast<double>(term.bytes), bytes_text(term.bytes)});
  page.add_bar("The formula for " + describe(sizing), parts);
  page.add_table(terms_table(sizing));
}

Conclusion replay_conclusion(const LinkSizing& sizing) {
  return {
      fmt::format("{} needs {} of replay buffer", describe(sizing), bytes_text(sizing.min_bytes)),
      {fmt::format("That is {} of {} B. With them the worst run passes, and with one less it "
                   "falls behind line rate.",
                   counted(sizing.min_bytes / sizing.unit_bytes, "frame"), sizing.unit_bytes),
       fmt::format("The formula, which covers any mix of sizes, gives {} and {}.",
                   bytes_text(sizing.formula_bytes), counted(sizing.frames, "frame"))}};
}

Conclusion flow_control_conclusion(const HeadroomStudy& study) {
  const LinkSizing& sizing = study.neediest().sizing;
  const std::string unit = study.has_credits() ? "block" : "cell";
  std::string need =
      fmt::format("{} needs {} of {}", describe(sizing), bytes_text(sizing.min_bytes),
                  !study.has_credits() ? "headroom"
                  : sizing.lanes == 1  ? "lane buffer"
                                       : fmt::format("buffer in each of {} lanes", sizing.lanes));
  if (sizing.lookup_queue_bytes > 0)
    need += fmt::format(" alone, and {} if other ports fill its pipeline",
                        bytes_text(sizing.min_bytes + sizing.lookup_queue_bytes));
  Conclusion conclusion{need};
  if (has_table(study)) {
    conclusion = {
        fmt::format("Of the table's {}, {} unsafe and {} wasteful",
                    counted(static_cast<std::int64_t>(study.links().size()), "row"),
                    counted(study.count_with("unsafe"), "is", "are"), study.count_with("wasteful")),
        {need + "."}};
  }
  conclusion.lines.push_back(
      fmt::format("{} is {} of {} B. With them the worst run passes, and with one {} less {}.",
                  sizing.lookup_queue_bytes > 0 ? "The first" : "That",
                  counted(sizing.min_bytes / sizing.unit_bytes, unit), sizing.unit_bytes, unit,
                  study.has_credits() ? "it falls behind line rate" : "it drops"));
  if (!study.has_credits()) {
    conclusion.lines.push_back(fmt::format(
        "The worst frame size is {} B. The formula, which covers any mix of sizes, gives {}.",
        sizing.worst_frame_bytes, bytes_text(sizing.formula_bytes)));
  } else if (sizing.unit_bytes > study.neediest().bench.link.credit_block_bytes) {
    conclusion.lines.push_back(fmt::format(
        "A lane has at most {} credits, so switch.credits.block must be raised to {} B{}.",
        with_commas(study.neediest().bench.link.max_credits()), sizing.unit_bytes,
        sizing.lanes > 1 ? ", and the traffic spread over the lanes" : ""));
  }
  return conclusion;
}

}  // namespace

std::string describe(const LinkSizing& sizing) {
  return rate_of(sizing) + " over " + length_of(sizing);
}

Conclusion conclusion_of(const HeadroomStudy& study) {
  Conclusion conclusion = study.buffer() == SizedBuffer::kReplay
                              ? replay_conclusion(neediest_replay(study))
                              : flow_control_conclusion(study);
  if (study.has_two_buffers()) {
    const Conclusion replay = replay_conclusion(neediest_replay(study));
    conclusion.lines.push_back(
        fmt::format("{}. {}", replay.headline, fmt::join(replay.lines, " ")));
  }
  if (study.links().size() < study.count_planned()) {
    conclusion.lines.push_back(fmt::format("The study was interrupted after {} of {} links.",
                                           study.links().size(), study.count_planned()));
  }
  return conclusion;
}

TextTable links_table(const HeadroomStudy& study) {
  const auto by_buffer = [&](const Texts& headroom, const Texts& lane, const Texts& replay) {
    return study.has_credits() ? lane : study.buffer() == SizedBuffer::kReplay ? replay : headroom;
  };
  TextTable table{Texts{"rate", "length", "least", "formula"} +
                  by_buffer({"worst frame"}, {"block", "lanes"}, {"frames"}) +
                  (study.has_two_buffers() ? Texts{"least replay", "its formula"} : Texts{}) +
                  (has_table(study) ? Texts{"table's xoff", "over least", "verdict"} : Texts{})};
  for (const Link& link : study.links()) {
    const LinkSizing& sizing = link.sizing;
    Texts row = Texts{rate_of(sizing), length_of(sizing), bytes_text(sizing.min_bytes),
                      bytes_text(sizing.formula_bytes)} +
                by_buffer({bytes_text(sizing.worst_frame_bytes)},
                          {bytes_text(sizing.unit_bytes), std::to_string(sizing.lanes)},
                          {with_commas(sizing.frames)});
    if (study.has_two_buffers()) {
      const LinkSizing& replay = study.replay_links()[table.rows.size()].sizing;
      row = row + Texts{bytes_text(replay.min_bytes), bytes_text(replay.formula_bytes)};
    }
    if (link.vendor) {
      row = row + Texts{bytes_text(link.vendor->xoff_bytes),
                        fmt::format("{:.2f}x", ratio(link.vendor->xoff_bytes, sizing.min_bytes)),
                        link.verdict()};
    }
    table.rows.push_back(row);
  }
  return table;
}

TextTable terms_table(const LinkSizing& sizing) {
  TextTable table{{describe(sizing), "formula", "simulated", ""}};
  for (const auto& term : sizing.terms)
    table.rows.push_back({term.name, bytes_text(term.bytes), "", term.basis});
  for (const auto& term : sizing.measured)
    table.rows.push_back({term.name, "", bytes_text(term.bytes), term.basis});
  table.rows.push_back({"In all", bytes_text(sizing.lanes * sizing.formula_bytes),
                        bytes_text(sizing.lanes * sizing.min_bytes),
                        sizing.lanes > 1 ? "over " + counted(sizing.lanes, "lane") : ""});
  return table;
}

TextTable replay_terms_table(const HeadroomStudy& study) {
  if (!study.has_two_buffers()) return {};
  TextTable table = terms_table(neediest_replay(study));
  table.headings.front() = "Replay, " + table.headings.front();
  return table;
}

TextTable slopes_table(const HeadroomStudy& study) {
  TextTable table{
      {"rate", "on the wire", "the table adds", "cell waste it allows for", "this switch's"}};
  for (const auto& [rate, links] : arranged(study.links())) {
    const Link& shortest = *links.begin()->second;
    const Link& longest = *links.rbegin()->second;
    if (!longest.vendor || links.size() < 2) continue;
    const double wire =
        static_cast<double>(longest.bench.bytes_in(2 * Cable::delay_of(1000))) / 1000;
    const double slope =
        static_cast<double>(longest.vendor->xoff_bytes - shortest.vendor->xoff_bytes) /
        (longest.sizing.metres - shortest.sizing.metres);
    table.rows.push_back({rate_of(longest.sizing), fmt::format("{:.0f} B/m", wire),
                          fmt::format("{:.0f} B/m", slope), fmt::format("{:.2f}x", slope / wire),
                          fmt::format("{:.2f}x", longest.sizing.waste)});
  }
  return table;
}

std::string headroom_csv(const HeadroomStudy& study) {
  TextTable table;
  for (std::size_t index = 0; index < study.links().size(); ++index) {
    const Json json = link_json(study, index);
    TextTable::Row& row = table.rows.emplace_back();
    for (const auto& field : json.items()) {
      if (table.rows.size() == 1) table.headings.push_back(field.key());
      row.push_back(field.value().is_string() ? field.value().get<std::string>()
                                              : field.value().dump());
    }
  }
  return table.csv();
}

std::string headroom_json(const HeadroomStudy& study) {
  Json links = Json::array();
  for (std::size_t index = 0; index < study.links().size(); ++index)
    links.push_back(link_json(study, index));
  const Conclusion conclusion = conclusion_of(study);
  return json_document({{"key", names_of(study.buffer()).key},
                        {"conclusion", Texts{conclusion.headline} + conclusion.lines},
                        {"assumptions", study.assumptions()},
                        {"links", links}});
}

std::string headroom_page(const HeadroomStudy& study) {
  Page page("Headroom", study.request().scenario_path);
  const Conclusion conclusion = conclusion_of(study);
  page.add_verdict(study.count_with("unsafe") > 0                 ? Page::Tone::kBad
                   : study.links().size() < study.count_planned() ? Page::Tone::kWarning
                                                                  : Page::Tone::kGood,
                   conclusion.headline, conclusion.lines);
  page.add_findings({{"assumed", "", fmt::format("{}", fmt::join(study.assumptions(), " "))}});

  const LinkSizing& sizing = study.neediest().sizing;
  page.add_heading("Term by term");
  add_terms(page, sizing);
  if (study.buffer() == SizedBuffer::kHeadroom) page.add_charts({frame_size_chart(sizing)});
  page.add_paragraph(
      "The passing and failing runs have reports of their own, in folders of those names.");
  if (study.has_two_buffers()) {
    page.add_heading("The replay buffer, term by term");
    add_terms(page, neediest_replay(study));
    page.add_paragraph("Its runs are in replay_passing and replay_failing.");
  }

  if (study.links().size() > 1 || has_table(study)) {
    page.add_heading("All links");
    page.add_table(links_table(study));
    if (const TextTable slopes = slopes_table(study); !slopes.rows.empty()) page.add_table(slopes);
    page.add_charts(length_charts(study.links()));
    if (study.has_two_buffers()) page.add_charts(length_charts(study.replay_links()));
  }
  page.add_settings(study.scenario());
  return page.html();
}

}  // namespace weft
