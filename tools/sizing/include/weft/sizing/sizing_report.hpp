#pragma once

#include <weft/harness/detail/text_table.hpp>
#include <weft/runners/conclusion.hpp>
#include <weft/sizing/sizing.hpp>

namespace weft {

Conclusion conclusion_of(const Sizing& sizing);

/// A row for each case, with that case's own answer.
TextTable cases_table(const Sizing& sizing);
/// A row for each run, with the metrics that have expectations.
TextTable trials_table(const Sizing& sizing);

std::string sizing_json(const Sizing& sizing);
std::string sizing_page(const Sizing& sizing);

}  // namespace weft
