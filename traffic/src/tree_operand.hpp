#pragma once

#include <weft/base/message.hpp>

namespace weft {

/// Turns a message into a host's operand for an aggregation tree.
inline Message as_operand(Message message, TreeId tree, Bytes low_latency_bytes) {
  message.may_use_nvlink = false;
  message.tree = tree;
  message.operation = Operation::kWrite;
  message.inline_limit_bytes = static_cast<std::uint16_t>(low_latency_bytes);
  return message;
}

}  // namespace weft
