#pragma once

#include <string>

#include <weft/base/detail/text.hpp>
#include <weft/compare/comparison.hpp>
#include <weft/runners/trial.hpp>

namespace weft {

/// A to Z, and then AA.
inline std::string label_of(std::size_t design) {
  return (design < 26 ? "" : label_of(design / 26 - 1)) + static_cast<char>('A' + design % 26);
}

template <class Items>
std::string count_text(const Items& items, const std::string& noun) {
  return counted(static_cast<std::int64_t>(items.size()), noun);
}

/// Why the metrics may put the designs in the wrong order.
Texts biases_of(const Comparison& comparison);

}  // namespace weft
