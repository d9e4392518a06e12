#pragma once

#include <weft/characterize/characterization.hpp>
#include <weft/harness/detail/text_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

/// A table, and a sentence on what it holds.
struct CaptionedTable {
  std::string title;
  std::string caption;
  TextTable table;
};

Conclusion conclusion_of(const Characterization& study);
/// Throughput, latency and bursts.
std::vector<CaptionedTable> tables_of(const Characterization& study);
std::string characterization_json(const Characterization& study);
std::string characterization_page(const Characterization& study);

}  // namespace weft
