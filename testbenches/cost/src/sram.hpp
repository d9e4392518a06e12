#pragma once

#include <weft/analysis/appraisal.hpp>

#include "equipment.hpp"

namespace weft {

/// Adds the area of the largest packet memory. After a run, it also adds the energy of all packet
/// memories. Returns whether the coefficients were defaults or given.
Basis appraise_sram(const Appraisal& appraisal, const Equipment& equipment,
                    Coefficients& coefficients);

}  // namespace weft
