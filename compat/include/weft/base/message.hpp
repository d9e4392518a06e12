#pragma once

#include_next <weft/base/message.hpp>

namespace weft {

using Transport = ServiceType;
using Payload = MessageData;
constexpr SourceId kNoGroup = kNoSource;

}  // namespace weft
