#pragma once

#include <weft/analysis/appraisal.hpp>

#include "catalogue.hpp"

namespace weft {

/// After a run, adds the cost of a step of each training job and trace, on a fabric of this price
/// and power. Returns what the further coefficients rest on.
Basis appraise_steps(const Appraisal& appraisal, const Quote& fabric, Coefficients& coefficients);

}  // namespace weft
