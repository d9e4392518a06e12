#pragma once

#include <weft/calibrate/calibration.hpp>
#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

Conclusion conclusion_of(const Calibration& study);
/// A summary of the errors, a table of the terms, and then a table of sizes for each test.
std::vector<CaptionedTable> tables_of(const Calibration& study);
/// The study's `keys()` as TOML, to paste into a scenario. Empty if there are none.
std::string calibrated_keys_toml(const Calibration& study);

std::string calibration_json(const Calibration& study);
std::string calibration_csv(const Calibration& study);
std::string calibration_page(const Calibration& study);

}  // namespace weft
