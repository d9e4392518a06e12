#pragma once

#include <array>
#include <string>

#include <weft/base/detail/text.hpp>
#include <weft/compare/comparison.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// A column of flows.csv.
struct FlowMeasure {
  const char* column;
  const char* title;
  const char* axis;
  Distribution StoredDesign::*distribution;
};

inline constexpr std::array kFlowMeasures{
    FlowMeasure{"fct_ns", "Completion time", "completion time", &StoredDesign::fct_ns},
    FlowMeasure{"slowdown", "Slowdown", "completion time over the best alone",
                &StoredDesign::slowdown}};

/// A design's label: A to Z, and then AA, AB and so on.
inline std::string label_of(std::size_t design) {
  return (design < 26 ? "" : label_of(design / 26 - 1)) + static_cast<char>('A' + design % 26);
}

template <class Items>
std::string count_text(const Items& items, const std::string& noun) {
  return counted(static_cast<std::int64_t>(items.size()), noun);
}

inline std::string bottleneck_of(const StoredDesign::Run& run) {
  for (const Finding& finding : run.summary.findings) {
    if (finding.kind == "bottleneck")
      return finding.where.empty() ? finding.message : finding.where + ": " + finding.message;
  }
  return "";
}

/// Sentences on why the metrics may rank the designs wrongly.
Texts biases_of(const Comparison& comparison);

}  // namespace weft
