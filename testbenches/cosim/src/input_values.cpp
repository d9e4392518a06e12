#include "input_values.hpp"

#include <string_view>
#include <vector>

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>
#include <weft/base/error.hpp>

namespace weft {
namespace {

/// Returns a number as `width` bits, the lowest first, or nothing if it needs more bits.
std::optional<std::vector<bool>> bits_of_number(std::string_view written, int width) {
  const std::string text = lowercase(trim(written));
  const std::size_t base = starts_with(text, "0x") ? 16 : starts_with(text, "0b") ? 2 : 10;
  const std::string digits = text == "true"    ? "1"
                             : text == "false" ? "0"
                                               : text.substr(base == 10 ? 0 : 2);
  const std::string known = std::string("0123456789abcdef", base);
  if (digits.empty() || digits.find_first_not_of(known + "_") != std::string::npos)
    throw ValueError(excerpt(text) + " is not a whole number from 0 up",
                     R"(write 12, "0xC" or a list such as [1, 2])");
  std::vector<bool> bits(static_cast<std::size_t>(width));
  for (const char digit : digits) {
    if (digit == '_') continue;
    std::size_t carry = known.find(digit);
    for (auto&& bit : bits) {
      carry += bit ? base : 0;
      bit = carry % 2 != 0;
      carry /= 2;
    }
    if (carry != 0) return std::nullopt;
  }
  return bits;
}

}  // namespace

std::uint64_t number_from_text(std::string_view text) {
  const auto bits = bits_of_number(text, 64);
  if (!bits)
    throw ValueError(excerpt(trim(text)) + " has more than 64 bits", "give a smaller number");
  std::uint64_t number = 0;
  for (auto bit = bits->rbegin(); bit != bits->rend(); ++bit) number = number << 1 | (*bit ? 1 : 0);
  return number;
}

void drive_from_text(const Pin& pin, const std::string& text) {
  const std::string_view inside = without_brackets(text);
  const std::vector<std::string> numbers = inside != text ? split(inside, ',') : std::vector{text};
  const auto fields = static_cast<int>(numbers.size());
  if (fields == 0 || pin.width() % fields != 0) {
    throw ValueError(fmt::format("the {} of {} do not make {} equal fields",
                                 counted(pin.width(), "bit"), pin.name(), fields),
                     "give a number for each field");
  }
  int place = 0;
  for (const std::string& number : numbers) {
    const auto bits = bits_of_number(number, pin.width() / fields);
    if (!bits) {
      throw ValueError(fmt::format("{} does not fit {} of {}", excerpt(trim(number)),
                                   counted(pin.width() / fields, "bit"), pin.name()),
                       "give a smaller number");
    }
    for (const bool bit : *bits) pin.set_field(place++, 1, bit ? 1 : 0);
  }
}

}  // namespace weft
