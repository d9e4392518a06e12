#include <fmt/format.h>

#include <weft/base/table.hpp>

namespace weft {

std::string Table::Column::text_of(double cell) const {
  return words.empty() ? fmt::format("{:.{}f}", cell, decimals)
                       : words.at(static_cast<std::size_t>(cell));
}

}  // namespace weft
