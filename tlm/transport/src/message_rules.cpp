#include <fmt/format.h>

#include <weft/base/error.hpp>
#include <weft/transport/detail/message_rules.hpp>
#include <weft/transport/reliability_config.hpp>

namespace weft {
namespace {

constexpr Bytes kLargestVerifiedBytes = Bytes{1} << 30;

void check_read(const Message& message, const Framing& framing) {
  if (message.transport != ServiceType::kReliable) {
    throw ValueError("only a reliable connection can read", R"(set transport = "rc")");
  }
  if (framing.packets_in(message.bytes) > kSequenceWindow) {
    throw ValueError("a read has more than 2^22 packets", "read less at a time");
  }
}

void check_atomic(const Message& message, const Framing& framing) {
  constexpr Bytes kMinMtuBytes = 12;  // so that no request is longer than the longest write
  if (message.operation != Operation::kRead)
    throw ValueError("an atomic is a kind of read", "give it Operation::kRead");
  if (message.transport != ServiceType::kReliable) {
    throw ValueError("an atomic needs a reply, which only a reliable connection has",
                     R"(set transport = "rc")");
  }
  if (message.bytes != kAtomicBytes) {
    throw ValueError(fmt::format("an atomic acts on 8 B, and not on {} B", message.bytes),
                     "use a size of 8B");
  }
  if (message.segments != 1)
    throw ValueError("an atomic's result cannot be scattered", "use one segment");
  if (framing.mtu_bytes < kMinMtuBytes)
    throw ValueError("an atomic's operands do not fit in a packet",
                     "raise link.mtu to 12B or more");
}

}  // namespace

void check_transport(const Message& message, const TransportTraits& transport) {
  if (transport.check) transport.check(message);
  if (message.is_atomic() && !transport.has_atomics)
    throw ValueError("this hca.transport has no atomics", R"(use "rdma", or another operation)");
}

void check_shape(const Message& message, const Framing& framing) {
  if (message.is_atomic()) check_atomic(message, framing);
  if (message.bytes < 1 || message.bytes > kLargestMessageBytes) {
    throw ValueError(fmt::format("a message has {} bytes", message.bytes), "use 1B to 16TiB");
  }
  if (message.verifies && message.bytes > kLargestVerifiedBytes) {
    throw ValueError("a message to be verified is over 1 GiB", "send less at a time");
  }
  if (message.operation == Operation::kRead) check_read(message, framing);
  if (message.transport != ServiceType::kDatagram) return;
  if (message.operation != Operation::kSend) {
    throw ValueError("a datagram can only be a send", R"(set op = "send", or transport = "rc")");
  }
  if (message.bytes > framing.mtu_bytes && !is_multicast(message.destination)) {
    throw ValueError(
        fmt::format("a datagram of {} B exceeds the MTU of {} B", message.bytes, framing.mtu_bytes),
        R"(send less, raise link.mtu, or set transport = "rc")");
  }
}

}  // namespace weft
