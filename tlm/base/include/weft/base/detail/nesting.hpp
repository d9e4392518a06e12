#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

enum class Notation : std::uint8_t { kToml, kJson };

/// Throws InputError if brackets, or the parts of a dotted key, go too deep. Parsers build and free
/// their trees by recursion, so this comes before them. `name` stands for the text in the message.
///
/// Returns about how many nodes a parser will make: one for each key, dot in a key and list entry.
std::int64_t check_nesting(const std::string& name, std::string_view text, Notation notation);

}  // namespace weft
