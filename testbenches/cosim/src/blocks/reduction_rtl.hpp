#pragma once

// What the transactors of the reduction ALU and of the whole engine share.

#include <optional>

#include <weft/switch/reduction_engine.hpp>

#include "transactor.hpp"

namespace weft {

/// The size of a word in the RTL's vectors.
constexpr Bytes kWordBytes = 4;

constexpr const char* kTimedWithZeros =
    "was timed with zeros, and no sum was checked; values move only with verify = true";

/// Throws ValueError if the device has no reduction engine.
const ReductionConfig& engine_config_of(const Placement& placement);
ReductionEngine& engine_of(NodeModule& device);

/// Returns the number that reduction_alu.sv gives to a reduction's format, or nothing if the RTL
/// lacks the format.
std::optional<std::size_t> format_code_of(const Reduction& reduction);

/// Throws ValueError if any traffic moves values that the RTL cannot combine.
void check_reductions(const Settings& settings);

}  // namespace weft
