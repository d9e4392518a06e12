#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

enum class Notation : std::uint8_t { kToml, kJson };

/// Throws InputError if brackets, or the parts of a dotted key, go too deep. Parsers build and free
/// their trees by recursion, so this comes before them. `name` stands for the text in the message.
void check_nesting(const std::string& name, std::string_view text, Notation notation);

}  // namespace weft
