#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <weft/base/detail/text.hpp>
#include <weft/optimize/optimization_report.hpp>
#include <weft/report/metric_units.hpp>
#include <weft/runners/caveats.hpp>
#include <weft/sweep/estimate.hpp>

#include "confirmation.hpp"

namespace weft {
namespace {

std::string count_of_designs(std::size_t count) {
  return counted(static_cast<std::int64_t>(count), "design");
}

Texts objective_names(const Optimization& study) {
  Texts names;
  for (const auto& objective : study.objectives()) names.push_back(objective.metric);
  return names;
}

std::string design_label(const Optimization& study, std::size_t design) {
  return fmt::format(
      "design {} ({})", design_number(design),
      fmt::join(study.space().assignments_of(study.search().tried()[design].design), ", "));
}

std::string search_headline(const Optimization& study, std::size_t on_front) {
  if (!study.is_finished())
    return fmt::format("Interrupted, with {} on the front so far", count_of_designs(on_front));
  if (on_front == 0) {
    return rejected_designs(study).empty() ? "No design that was tried meets the expectations"
                                           : "No design meets the expectations on fresh seeds too";
  }
  Texts aims;
  for (const auto& [metric, is_maximized] : study.objectives())
    aims.push_back((is_maximized ? "greatest " : "least ") + metric);
  if (aims.size() == 1)
    return fmt::format("Of those tried, design {} has the {}",
                       design_number(study.search().front()[0]), aims[0]);
  return fmt::format("{} on the front of {} and {}", count_of_designs(on_front),
                     fmt::join(aims.begin(), aims.end() - 1, ", "), aims.back());
}

/// Says how many designs ended in each way, and why the first refused design and the first dead run
/// gave no metrics.
Texts search_tally(const Optimization& study) {
  const FrontSearch& search = study.search();
  std::map<std::string, std::vector<std::size_t>> endings;
  for (std::size_t design = 0; design < search.tried().size(); ++design) {
    const Trial& trial = study.trials_of(design).front();
    endings[trial.passed()                      ? "passed"
            : trial.was_refused()               ? "refused"
            : trial.exit_status == kExitStalled ? "stalled"
            : trial.is_final()                  ? "failed"
                                                : "died"]
        .push_back(design);
  }
  Texts counts;
  for (const char* ending : {"passed", "failed", "stalled", "refused", "died"}) {
    if (endings.count(ending) != 0)
      counts.push_back(fmt::format("{} {}", endings[ending].size(), ending));
  }
  if (counts.empty()) return {};
  const double all = count_designs(study.space().scales());
  const std::string share =
      search.has_tried_all()
          ? "the whole space of " + count_of_designs(search.tried().size())
          : fmt::format("{} of {} designs",
                        with_commas(static_cast<std::int64_t>(search.tried().size())),
                        all < 1e12 ? with_commas(std::llround(all)) : fmt::format("{:.1e}", all));
  Texts lines{fmt::format("{} tried {}: {}.", counted(search.count_runs(), "run"), share,
                          fmt::join(counts, ", "))};
  for (const char* ending : {"refused", "died"}) {
    if (endings.count(ending) == 0) continue;
    const std::size_t design = endings[ending].front();
    lines.push_back(fmt::format("The first that {} is design {}: {}.",
                                ending == std::string("died") ? ending : "was refused",
                                design_number(design), study.trials_of(design).front().reason()));
  }
  return lines;
}

/// Names the choices with which every design was refused, lest the reader think that they were
/// compared and lost.
Texts choices_never_run(const Optimization& study) {
  std::map<std::string, bool> has_run;
  for (std::size_t design = 0; design < study.search().tried().size(); ++design) {
    const Texts values = study.space().values_of(study.search().tried()[design].design);
    for (std::size_t key = 0; key < values.size(); ++key) {
      if (study.space().scales()[key].is_ordered || values[key].empty()) continue;
      has_run[study.space().keys()[key] + "=" + values[key]] |=
          !study.trials_of(design).front().was_refused();
    }
  }
  Texts lines;
  for (const auto& [choice, ran] : has_run) {
    if (!ran)
      lines.push_back(
          fmt::format("Every design with {} was refused, so that choice is not compared.", choice));
  }
  return lines;
}

Texts nearest_miss(const Optimization& study) {
  const auto& tried = study.search().tried();
  const auto rank = [&](std::size_t design) {
    return std::pair(tried[design].first.excess, study.trials_of(design).front().was_refused());
  };
  std::optional<std::size_t> nearest;
  for (std::size_t design = 0; design < tried.size(); ++design) {
    if (!tried[design].first.passes && (!nearest || rank(design) < rank(*nearest)))
      nearest = design;
  }
  if (!nearest) return {};
  return {fmt::format("The nearest miss is {}: {}.", design_label(study, *nearest),
                      study.trials_of(*nearest).front().reason()),
          study.search().has_tried_all()
              ? "Widen the ranges, or ease the expectations."
              : "Widen the ranges, ease the expectations, or give more --runs."};
}

Texts confirmation_lines(const Optimization& study, const std::vector<std::size_t>& front) {
  std::map<std::string, Texts> numbers;
  for (const std::size_t design : front)
    numbers[Confirmation(study, design).verdict].push_back(design_number(design));
  for (const std::size_t design : rejected_designs(study))
    numbers["failed"].push_back(design_number(design));
  Texts lines;
  if (numbers.size() == 1 && numbers.count("held") != 0)
    return {front.size() == 1 ? "It held up on fresh seeds." : "All held up on fresh seeds."};
  for (const auto& [verdict, words] :
       {std::pair{"held", "Held up on fresh seeds"},
        {"worse", "Unbeaten on fresh seeds, but with a metric over 5% worse than in the search"},
        {"beaten", "Beaten on fresh seeds by another design of the front"},
        {"failed", "Failed on a fresh seed, and taken off the front"},
        {"unconfirmed", "Not yet run on a fresh seed, for want of --runs"}}) {
    const auto found = numbers.find(verdict);
    if (found == numbers.end() || (!study.is_finished() && found->first == "unconfirmed")) continue;
    lines.push_back(fmt::format("{}: design{} {}.", words, found->second.size() == 1 ? "" : "s",
                                fmt::join(found->second, ", ")));
  }
  return lines;
}

/// A search exploits anything that makes a design look better than it is. So this reports the first
/// unfinished flows and the first warning on the front.
Texts doubts_of(const Optimization& study, const std::vector<std::size_t>& front) {
  const Texts metrics = objective_names(study);
  const bool counts_finished_flows =
      std::any_of(metrics.begin(), metrics.end(), is_of_completed_flows);
  Caveats caveats;
  std::map<int, std::string> doubts;
  for (const std::size_t design : front) {
    RunSummary summary = study.trials_of(design).front().summary;
    caveats.add("design " + design_number(design), summary);
    const double unfinished = summary.metrics["flows.total"] - summary.metrics["flows.completed"];
    if (counts_finished_flows && unfinished > 0) {
      doubts.emplace(0,
                     fmt::format("Design {} left {} unfinished, and times count only those that "
                                 "finished. An expectation on flows.completed guards against that.",
                                 design_number(design), counted(std::llround(unfinished), "flow")));
    }
    for (const Finding& finding : summary.findings) {
      if (finding.kind != "warning") continue;
      doubts.emplace(
          1, fmt::format("Design {} has a warning: {}{}{}.", design_number(design), finding.where,
                         finding.where.empty() ? "" : ": ", finding.message));
    }
  }
  Texts lines;
  for (const auto& entry : doubts) lines.push_back(entry.second);
  return lines + caveats.of_hardware(metrics, study.scenario());
}

CaptionedTable front_table(const Optimization& study) {
  TextTable table{Texts{"design"} + study.space().keys() + objective_names(study) +
                  Texts{"verdict"}};
  for (const std::size_t design : study.search().front()) {
    TextTable::Row& row =
        table.rows.emplace_back(Texts{design_number(design)} +
                                study.space().values_of(study.search().tried()[design].design));
    for (const std::string& metric : objective_names(study))
      row.push_back(
          format_metric(metric, study.trials_of(design).front().summary.metrics.at(metric)));
    row.push_back(Confirmation(study, design).verdict);
  }
  const bool has_blank = std::any_of(table.rows.begin(), table.rows.end(), [](const auto& row) {
    return std::count(row.begin(), row.end(), "") != 0;
  });
  return {"The front",
          fmt::format("With seed {}, on which the search ran.{}", study.seed_of(0),
                      has_blank ? " A blank is a key that has no effect there." : ""),
          table};
}

CaptionedTable fresh_seeds_table(const Optimization& study) {
  TextTable table{Texts{"design", "seeds"} + objective_names(study) + Texts{"verdict"}};
  std::vector<std::size_t> designs = study.search().front();
  for (const std::size_t design : rejected_designs(study)) designs.push_back(design);
  std::size_t max_seeds = 0;
  for (const std::size_t design : designs) {
    const std::size_t seeds = study.trials_of(design).size() - 1;
    max_seeds = std::max(max_seeds, seeds);
    if (seeds == 0) continue;
    TextTable::Row& row =
        table.rows.emplace_back(Texts{design_number(design), std::to_string(seeds)});
    for (const std::string& metric : objective_names(study)) {
      const std::vector<double> samples = fresh_samples(study, design, metric);
      row.push_back(samples.empty() ? "" : format_estimate(metric, Estimate(samples)));
    }
    const auto [verdict, reason] = Confirmation(study, design);
    row.push_back(reason.empty() ? verdict : fmt::format("{}: {}", verdict, reason));
  }
  return {
      "On fresh seeds",
      max_seeds == 1
          ? fmt::format("With seed {} alone, which gives no interval. The search favours a lucky "
                        "run, so give --seeds before you quote a figure.",
                        study.seed_of(1))
          : fmt::format("Means over seeds from {} up, with 95% confidence intervals. The search "
                        "favours a lucky run, so quote these.",
                        study.seed_of(1)),
      table};
}

}  // namespace

Conclusion conclusion_of(const Optimization& study) {
  const std::vector<std::size_t> front = study.search().front();
  return {
      search_headline(study, front.size()),
      search_tally(study) + choices_never_run(study) + confirmation_lines(study, front) +
          (front.empty() && study.is_finished() ? nearest_miss(study) : doubts_of(study, front))};
}

std::vector<CaptionedTable> tables_of(const Optimization& study) {
  std::vector<CaptionedTable> tables;
  for (const CaptionedTable& each : {front_table(study), fresh_seeds_table(study)}) {
    if (!each.table.rows.empty()) tables.push_back(each);
  }
  return tables;
}

}  // namespace weft
