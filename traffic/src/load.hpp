#pragma once

#include <weft/traffic/source.hpp>

namespace weft {

/// The value of `traffic.NAME.senders`, or nothing if it is `all`.
std::optional<std::int64_t> senders_of(const SourceContext& context);

/// The value of `traffic.NAME.load`.
double load_of(const SourceContext& context);

/// Returns the message, paced at `load` times the rate of the host that sends its data. The
/// message's hosts must exist.
Message paced(Message message, const SourceContext& context);

}  // namespace weft
