#pragma once

#include <string>
#include <vector>

#include <weft/base/distribution.hpp>
#include <weft/harness/detail/text_table.hpp>
#include <weft/harness/scenario.hpp>
#include <weft/report/figures.hpp>
#include <weft/traffic/gpu_timeline.hpp>

namespace weft {

/// A report, built from the top down, as one HTML file that needs no network. All text is escaped
/// here. Only the figures need scripts.
class Page {
 public:
  enum class Tone : std::uint8_t { kGood, kBad, kWarning };

  struct Tile {
    std::string label;
    std::string value;
  };

  /// A piece of a whole.
  struct Part {
    std::string name;
    double amount = 0;
    std::string text;
  };

  /// `kind` is "Run", "Sweep" and so on.
  Page(const std::string& kind, const std::string& scenario_path);
  /// For a page that is not of one scenario.
  Page(const std::string& kind, const std::string& name, const std::string& note);

  void add_verdict(Tone tone, const std::string& headline, const std::vector<std::string>& lines);
  void add_heading(const std::string& heading);
  void add_paragraph(const std::string& text);
  void add_tiles(const std::vector<Tile>& tiles);
  void add_findings(const Findings& findings);
  /// A long table is cut short, and names `whole_file` as the place of the rest.
  void add_table(const TextTable& table, const std::string& whole_file = "");
  /// A table that opens on a click.
  void add_folded(const std::string& summary, const TextTable& table,
                  const std::string& whole_file = "");
  void add_bar(const std::string& label, const std::vector<Part>& parts);
  /// Side by side. Those with nothing to draw are left out.
  void add_charts(const std::vector<Chart>& charts);
  void add_map(const TopologyMap& map);
  void add_timeline(const std::string& title, const GpuTimeline& timeline, const std::string& note);
  /// A section with the keys that were given, and then all that have an effect.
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

/// An axis for a metric, in the unit that its name ends in.
Axis axis_of_metric(const std::string& name);

/// "2.544 ms", "197.9 Gb/s" or "10,344".
std::string format_metric(const std::string& name, double value);

}  // namespace weft
