#pragma once

#include <weft/characterize/characterization.hpp>
#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

Conclusion conclusion_of(const Characterization& study);
/// The tables of throughput, latency and bursts.
std::vector<CaptionedTable> tables_of(const Characterization& study);
std::string characterization_json(const Characterization& study);
std::string characterization_page(const Characterization& study);

}  // namespace weft
