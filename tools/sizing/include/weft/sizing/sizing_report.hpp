#pragma once

#include <weft/harness/detail/text_table.hpp>
#include <weft/runners/conclusion.hpp>
#include <weft/sizing/sizing.hpp>

namespace weft {

Conclusion conclusion_of(const Sizing& sizing);

/// The least value in each case.
TextTable cases_table(const Sizing& sizing);
/// Every run, with the metrics that are expected of it.
TextTable trials_table(const Sizing& sizing);

std::string sizing_json(const Sizing& sizing);
std::string sizing_page(const Sizing& sizing);

}  // namespace weft
