#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// The table's prototype with each of its sizes, for the patterns that take a list.
std::vector<Message> sized_prototypes(const SourceContext& context);

/// The same for those that take one size.
Message sized_prototype(const SourceContext& context);

}  // namespace weft
