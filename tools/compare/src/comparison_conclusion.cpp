#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/compare/comparison_report.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/runners/scenario_keys.hpp>
#include <weft/runners/short_names.hpp>

#include "comparison_labels.hpp"

namespace weft {
namespace {

constexpr std::size_t kMaxFailuresShown = 3;

Texts failure_lines(const StoredDesign& design, const std::string& label) {
  Texts lines;
  for (const StoredDesign::Run& run : design.runs) {
    if (run.summary.failures.empty() || lines.size() == kMaxFailuresShown) continue;
    lines.push_back(fmt::format("{} failed{}: {}.", label,
                                design.runs.size() > 1 ? " with seed " + run.seed : "",
                                fmt::join(run.summary.failures, "; ")));
  }
  return lines;
}

std::string settings_phrase(const std::vector<SettingDifferences::Row>& rows) {
  const std::int64_t chosen =
      std::count_if(rows.begin(), rows.end(), [](const auto& row) { return !row.follows; });
  const std::int64_t following = static_cast<std::int64_t>(rows.size()) - chosen;
  return (chosen == 0 ? "no setting" : counted(chosen, "setting")) +
         (following == 0 ? "" : " and " + counted(following, "default"));
}

std::string headline_of(const Comparison& comparison) {
  std::set<std::string> moved;
  std::set<std::string> beyond_noise;
  std::set<bool> has_margin;
  for (const MetricChanges& changes : comparison.changes) {
    for (const MetricChanges::Change& change : changes.moved) {
      moved.insert(change.metric);
      if (change.is_beyond_noise()) beyond_noise.insert(change.metric);
      has_margin.insert(change.margin.has_value());
    }
  }
  return fmt::format("{} differ in {}, and {} moved{}",
                     comparison.is_pair() ? "A and B" : count_text(comparison.designs, "design"),
                     settings_phrase(comparison.settings.differing),
                     moved.empty() ? "no metric" : count_text(moved, "metric"),
                     !beyond_noise.empty()
                         ? fmt::format(", {} of them beyond the noise", beyond_noise.size())
                     : has_margin == std::set{true} ? ", all within the noise"
                                                    : "");
}

/// True if the design at `place` has the same release, seeds and settings as design A, and so
/// should have the same results.
bool should_repeat_first(const Comparison& comparison, std::size_t place) {
  const StoredDesign& first = comparison.designs[0];
  const StoredDesign& design = comparison.designs[place];
  const auto& rows = comparison.settings.differing;
  return first.has_all_settings && design.has_all_settings && first.release == design.release &&
         std::all_of(rows.begin(), rows.end(), [&](const auto& row) {
           return starts_with(row.key, "expect.") || row.values[0] == row.values[place];
         });
}

std::string unrepeated_line(const StoredDesign& first, const Texts& labels) {
  Texts files;
  for (const auto& [key, text] : first.settings) {
    const Declaration* declaration = declaration_of(key);
    if (declaration != nullptr && declaration->kind == ValueKind::kPath &&
        !declaration->is_word(text))
      files.push_back(key);
  }
  return fmt::format(
      "A and {} have the same settings, seeds and release, so their changes are not chance: {}the "
      "programs differ.",
      first_of(labels),
      files.empty() ? "" : fmt::format("an input file was edited ({}), or ", first_of(files)));
}

/// Sentences on whether the changes may be due to chance.
Texts chance_lines(const Comparison& comparison) {
  const std::vector<StoredDesign>& designs = comparison.designs;
  Texts unrepeated;
  Texts unjudged;
  for (std::size_t i = 1; i < designs.size(); ++i) {
    if (comparison.changes[i - 1].moved.empty()) continue;
    if (should_repeat_first(comparison, i)) {
      unrepeated.push_back(label_of(i));
    } else if (designs[0].runs.size() == 1 || designs[i].runs.size() == 1) {
      unjudged.push_back(label_of(i));
    }
  }
  Texts lines;
  if (!unrepeated.empty()) lines.push_back(unrepeated_line(designs[0], unrepeated));
  const bool has_seeds = std::any_of(designs.begin(), designs.end(),
                                     [](const StoredDesign& each) { return each.runs.size() > 1; });
  if (has_seeds) {
    lines.emplace_back(
        "± is the 95% confidence interval over seeds. A change that is within the noise has 0 in "
        "its interval.");
  }
  if (designs[0].runs.size() == 1 && !unjudged.empty()) unjudged = {"A"};
  if (!unjudged.empty()) {
    lines.push_back(fmt::format(
        "{} {} one seed, so a change may be chance. For intervals, compare sweeps with --seeds, or "
        "add runs with other seeds.",
        has_seeds ? first_of(unjudged) : "Each",
        has_seeds && unjudged.size() > 1 ? "have" : "has"));
  }
  return lines;
}

Caveats caveats_in(const Comparison& comparison) {
  Caveats caveats;
  for (std::size_t i = 0; i < comparison.designs.size(); ++i) {
    for (const StoredDesign::Run& run : comparison.designs[i].runs)
      caveats.add(label_of(i), run.summary);
  }
  return caveats;
}

/// Sentences on how far the differences can be trusted.
Texts doubts_of(const Comparison& comparison) {
  Texts moved;
  for (const MetricChanges& changes : comparison.changes) {
    for (const MetricChanges::Change& change : changes.moved) moved.push_back(change.metric);
  }
  if (moved.empty()) return {};
  Texts lines = chance_lines(comparison);
  const auto& differing = comparison.settings.differing;
  if (std::any_of(differing.begin(), differing.end(),
                  [](const auto& row) { return row.key == "fidelity"; })) {
    lines.emplace_back(
        "At flow level one flow may stand for many messages of a job, so compare a job by its own "
        "times, and not by its flows'.");
  }
  std::set<std::string> releases;
  for (const StoredDesign& design : comparison.designs) {
    if (!design.release.empty()) releases.insert(design.release);
  }
  if (releases.size() > 1) {
    lines.emplace_back(
        "The releases differ, so a change may come from a correction in docs/upgrading.md.");
  }
  return lines + caveats_in(comparison).of_hardware(moved);
}

}  // namespace

Texts biases_of(const Comparison& comparison) {
  const Texts main = main_metrics(comparison.changes, SIZE_MAX);
  Texts partial_main;
  Texts partial;
  for (std::size_t i = 0; i < comparison.designs.size(); ++i) {
    for (const auto& [metric, estimate] : estimates_of(comparison.designs[i])) {
      if (!estimate.is_partial()) continue;
      (std::count(main.begin(), main.end(), metric) != 0 ? partial_main : partial)
          .push_back(fmt::format("{}'s {} ({} of {} seeds)", label_of(i), metric, estimate.count,
                                 estimate.seeds));
    }
  }
  // The caveats on flow times always apply, since the distributions always show those times.
  return partial_lines(partial_main + partial) + caveats_in(comparison).of_flows({"fct.max_ns"});
}

Conclusion conclusion_of(const Comparison& comparison) {
  Texts lines;
  std::map<std::string, Texts> noted;
  for (std::size_t i = 0; i < comparison.designs.size(); ++i) {
    const StoredDesign& design = comparison.designs[i];
    lines = std::move(lines) + failure_lines(design, label_of(i));
    for (const std::string& note : design.notes) noted[note].push_back(label_of(i));
  }
  for (const auto& [note, labels] : noted) lines.push_back(first_of(labels) + ": " + note);
  return {headline_of(comparison), lines + biases_of(comparison) + doubts_of(comparison)};
}

}  // namespace weft
