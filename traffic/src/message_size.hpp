#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// The table's prototype message with each of its sizes, for the patterns that take a list of
/// sizes.
std::vector<Message> sized_prototypes(const SourceContext& context);

/// The prototype with its size, for the patterns that take one size. Throws InputError for a list.
Message sized_prototype(const SourceContext& context);

}  // namespace weft
