#pragma once

#include <string>
#include <vector>

#include <weft/base/distribution.hpp>
#include <weft/harness/detail/text_table.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/report/figures.hpp>
#include <weft/traffic/gpu_timeline.hpp>

namespace weft {

/// Builds a report from top to bottom, as one HTML file that needs no network. This class escapes
/// all the text that it is given. Only the figures need JavaScript.
class Page {
 public:
  enum class Tone : std::uint8_t { kGood, kBad, kWarning };

  struct Tile {
    std::string label;
    std::string value;
  };

  /// One segment of a stacked bar.
  struct Part {
    std::string name;
    double amount = 0;
    std::string text;
  };

  /// `kind` is "Run", "Sweep" and so on.
  Page(const std::string& kind, const std::string& scenario_path);
  /// For a page that is not about a single scenario.
  Page(const std::string& kind, const std::string& name, const std::string& note);

  void add_verdict(Tone tone, const std::string& headline, const std::vector<std::string>& lines);
  void add_heading(const std::string& heading);
  void add_paragraph(const std::string& text);
  void add_tiles(const std::vector<Tile>& tiles);
  void add_findings(const Findings& findings);
  /// If `whole_file` is given, a long table is cut short, with a note that this file has all the
  /// rows.
  void add_table(const TextTable& table, const std::string& whole_file = "");
  /// Adds a collapsed table, which opens on a click.
  void add_folded(const std::string& summary, const TextTable& table,
                  const std::string& whole_file = "");
  void add_bar(const std::string& label, const std::vector<Part>& parts);
  /// Adds charts side by side. A chart with nothing to draw is left out.
  void add_charts(const std::vector<Chart>& charts);
  void add_map(const TopologyMap& map);
  void add_timeline(const std::string& title, const GpuTimeline& timeline, const std::string& note);
  /// Adds a section with the keys that were given, and then a collapsed table of all the keys that
  /// have an effect.
  void add_settings(const Scenario& scenario, const std::vector<std::string>& varied_keys = {});

  std::string html() const;

 private:
  std::string title_;
  std::string header_;
  std::string contents_;
  std::string body_;
  int headings_ = 0;
};

/// A curve through each whole percentile, from 0 to 100. It is empty if there is no sample.
Series cumulative(const std::string& name, const Distribution& distribution);

}  // namespace weft
