#pragma once

#include <weft/rtl_comparison/rtl_comparison.hpp>
#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

Conclusion conclusion_of(const RtlComparison& study);
/// The tables of idle latency, throughput and mean latency. Empty after a failure.
std::vector<CaptionedTable> tables_of(const RtlComparison& study);
/// The fitted keys, as lines of a scenario.
Texts fitted_key_lines(const RtlComparison& study);
std::string rtl_comparison_csv(const RtlComparison& study);
std::string rtl_comparison_json(const RtlComparison& study);
std::string rtl_comparison_page(const RtlComparison& study);

}  // namespace weft
