#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// If the table's `atomics` asks for several atomics in place of each of these messages, returns a
/// source that posts them. Otherwise returns null.
std::unique_ptr<Source> repeat_atomics(const SourceContext& context,
                                       const std::vector<Message>& messages);

}  // namespace weft
