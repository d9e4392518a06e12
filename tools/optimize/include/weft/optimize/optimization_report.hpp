#pragma once

#include <string>
#include <vector>

#include <weft/optimize/optimization.hpp>
#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

Conclusion conclusion_of(const Optimization& study);

/// A table of the front, and a table of its results with new seeds. An empty table is left out.
std::vector<CaptionedTable> tables_of(const Optimization& study);

/// The path of the scenario of a design on the front, relative to the search's folder.
std::string scenario_name_of(std::size_t design);

/// designs.csv: a row for each design, on the search's seed.
std::string designs_csv(const Optimization& study);
/// fresh_seeds.csv: a row for each run with a new seed.
std::string fresh_seeds_csv(const Optimization& study);

/// `has_folder` says whether the front's scenarios are written.
std::string optimization_json(const Optimization& study, bool has_folder);

std::string optimization_page(const Optimization& study);

}  // namespace weft
