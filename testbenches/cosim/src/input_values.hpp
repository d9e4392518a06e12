#pragma once

#include <string>

#include <weft/pins/pin.hpp>

namespace weft {

/// Gives an input the value of an `rtl.NAME.inputs` key: true or false; a number of any width, in
/// decimal or after 0x or 0b; or a list of numbers, which are its equal fields from the lowest up.
/// Throws ValueError if the text is none of these, or does not fit.
void drive_from_text(const Pin& pin, const std::string& text);

/// A number of up to 64 bits, written likewise. Throws ValueError.
std::uint64_t number_from_text(std::string_view text);

}  // namespace weft
