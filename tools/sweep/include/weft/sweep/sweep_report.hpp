#pragma once

#include <weft/harness/detail/text_table.hpp>
#include <weft/harness/output_file.hpp>
#include <weft/sweep/sweep.hpp>

namespace weft {

/// "11 of 12 runs passed".
std::string headline_of(const Sweep& sweep);

/// The caveats on the metrics that are plotted or that have expectations.
Texts caveats_of(const Sweep& sweep);

/// The runs' warnings and stalls, each once, at the first point that had it.
Findings warnings_of(const Sweep& sweep);

/// results.csv: a row for each run.
void write_results(const Sweep& sweep, OutputFile& file);

/// summary.csv: a row for each point and metric, with its mean and confidence interval.
void write_estimates(const Sweep& sweep, OutputFile& file);

/// A table for people to read, with a row for each point and the first `max_metrics` of the plotted
/// metrics.
TextTable overview_table(const Sweep& sweep, std::size_t max_metrics);

/// The runs that did not pass, and why.
TextTable failures_table(const Sweep& sweep);

std::string sweep_page(const Sweep& sweep);

}  // namespace weft
