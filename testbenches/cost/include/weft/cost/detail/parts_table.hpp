#pragma once

namespace weft {

/// The name of the bill of materials among a result's tables.
constexpr const char* kPartsTable = "hardware.parts";

}  // namespace weft
