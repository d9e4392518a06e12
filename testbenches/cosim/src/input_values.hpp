#pragma once

#include <string>

#include <weft/pins/pin.hpp>

namespace weft {

/// Drives an input with the value of an `rtl.NAME.inputs` key. The text is `true` or `false`; a
/// number of any width, in decimal or after 0x or 0b; or a list of numbers, which fill equal fields
/// of the pin from the lowest up. Throws ValueError if the text is none of these, or does not fit.
void drive_from_text(const Pin& pin, const std::string& text);

/// Parses a number of up to 64 bits, in the same notation. Throws ValueError.
std::uint64_t number_from_text(std::string_view text);

}  // namespace weft
