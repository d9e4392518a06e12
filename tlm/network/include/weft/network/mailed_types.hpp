// Lets messages and flows be sent between partitions in a Mailbox. If a member is added to one of
// these types, this file does not compile until the member is listed here.
#pragma once

#include <weft/network/flow.hpp>
#include <weft/sim/mailbox.hpp>

namespace weft {

template <>
struct Members<MessageData> {
  template <class Value>
  static auto of(Value& data) {
    auto& [sent, landed] = data;
    return std::tie(sent, landed);
  }
};

template <>
struct Members<Message> {
  template <class Value>
  static auto of(Value& message) {
    auto& [source, destination, bytes, start_ps, operation, transport, priority, shares_queue_pair,
           channel, segments, inline_limit_bytes, verifies, tells_receiver, group, may_use_nvlink,
           tree, tag, payload, keeps_context, pace, mode, leg, closes_queue_pair, atomic,
           counters] = message;
    return std::tie(source, destination, bytes, start_ps, operation, transport, priority,
                    shares_queue_pair, channel, segments, inline_limit_bytes, verifies,
                    tells_receiver, group, may_use_nvlink, tree, tag, payload, keeps_context, pace,
                    mode, leg, closes_queue_pair, atomic, counters);
  }
};

template <>
struct Members<Flow> {
  template <class Value>
  static auto of(Value& flow) {
    auto& [id, message, best_ps, finish_ps, state, entropy, timeline, request, near_pair, far_pair,
           marks, tally] = flow;
    return std::tie(id, message, best_ps, finish_ps, state, entropy, timeline, request, near_pair,
                    far_pair, marks, tally);
  }
};

}  // namespace weft
