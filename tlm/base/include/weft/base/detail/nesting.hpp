#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

enum class Notation : std::uint8_t { kToml, kJson };

/// Throws InputError if brackets, or the parts of a dotted key, nest too deeply. Call it before
/// parsing: the parsers build and free their trees by recursion, and could overflow the stack. The
/// error message uses `name` as the file's name.
///
/// Returns an estimate of how many nodes a parser will make: one per key, per dot in a key and per
/// list entry.
std::int64_t check_nesting(const std::string& name, std::string_view text, Notation notation);

}  // namespace weft
