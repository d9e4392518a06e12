#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// The table's prototype, with the `size` that several patterns share.
Message sized_prototype(const SourceContext& context);

}  // namespace weft
