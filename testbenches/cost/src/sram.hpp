#pragma once

#include <weft/analysis/appraisal.hpp>

#include "equipment.hpp"

namespace weft {

/// Adds the area of the largest packet memory and, after a run, the energy of all of them. Returns
/// what the coefficients rest on.
Basis appraise_sram(const Appraisal& appraisal, const Equipment& equipment,
                    Coefficients& coefficients);

}  // namespace weft
