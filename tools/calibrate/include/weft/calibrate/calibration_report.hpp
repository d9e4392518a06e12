#pragma once

#include <weft/calibrate/calibration.hpp>
#include <weft/runners/captioned_table.hpp>
#include <weft/runners/conclusion.hpp>

namespace weft {

Conclusion conclusion_of(const Calibration& study);
/// The errors in sum, the terms that moved, and then each test's sizes.
std::vector<CaptionedTable> tables_of(const Calibration& study);
/// The study's `keys`, to paste into a scenario. Empty if there are none.
std::string calibrated_keys_toml(const Calibration& study);

std::string calibration_json(const Calibration& study);
std::string calibration_csv(const Calibration& study);
std::string calibration_page(const Calibration& study);

}  // namespace weft
