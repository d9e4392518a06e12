#include "route.hpp"

#include <weft/base/random.hpp>

namespace weft::nccl {
namespace {

/// The size of one entry in the sender's list of buffers. The receiver writes the entry inline.
constexpr Bytes kClearanceBytes = 64;
/// This leaves room in a message's `channel` for the queue pair, and for the GPUs that share an
/// adapter.
constexpr std::uint64_t kRouteHashes = 1 << 20;

/// Chooses a message's queue pair. Each communicator has its own queue pairs. Clearances also have
/// their own, so that they do not wait behind data that goes in the same direction.
void put_on_route(Message& message, const Communicator& communicator, const Route& route,
                  bool is_clearance, std::int64_t queue_pair) {
  const std::uint64_t hash = mix_bits(mix_bits(communicator.id) + 2 * std::uint64_t{route.number} +
                                      (is_clearance ? 1 : 0));
  message.channel = static_cast<std::uint32_t>(hash % kRouteHashes * kMaxQueuePairs + queue_pair);
  message.keeps_context = route.is_temporary;
  message.closes_queue_pair = route.is_temporary && route.is_at_last_slice;
}

}  // namespace

Message as_data(Message message, const Communicator& communicator, const Route& route,
                std::int64_t queue_pair) {
  put_on_route(message, communicator, route, false, queue_pair);
  return message;
}

Message as_clearance(Message message, const Communicator& communicator, const Route& route) {
  put_on_route(message, communicator, route, true, 0);
  std::swap(message.source, message.destination);
  message.bytes = kClearanceBytes;
  message.inline_limit_bytes = static_cast<std::uint16_t>(kClearanceBytes);
  return message;
}

}  // namespace weft::nccl
