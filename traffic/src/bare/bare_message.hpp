#pragma once

#include <weft/base/message.hpp>
#include <weft/traffic/detail/collective_plan.hpp>

namespace weft {

/// Sets the fields of a message that its action decides, apart from its ends and its tree.
inline void fill_in(Message& message, const CollectiveShape& shape, std::int64_t slice,
                    const Action& action) {
  message.bytes = action.span.count * shape.element_bytes;
  message.may_use_nvlink = action.kind == Action::Kind::kSend;
  message.channel = static_cast<std::uint32_t>(slice % shape.channels);
  // Permanent connections between all pairs would need memory in proportion to the square of the
  // ranks.
  message.keeps_context = shape.collective == Collective::kAllToAll;
  message.shares_queue_pair = !message.keeps_context;
}

inline void send_to_group(Message& message, HostId group) {
  message.destination = group;
  message.operation = Operation::kSend;
  message.transport = ServiceType::kDatagram;
}

}  // namespace weft
