#pragma once

#include <weft/analysis/appraisal.hpp>

#include "catalogue.hpp"

namespace weft {

/// After a run, adds the cost of one step of each training job and each trace. `fabric` is the
/// price and power of the fabric. Returns whether the `cost.step` coefficients were defaults or
/// given.
Basis appraise_steps(const Appraisal& appraisal, const Quote& fabric, Coefficients& coefficients);

}  // namespace weft
