#pragma once

#include <algorithm>
#include <optional>

#include <weft/network/detail/fair_shares.hpp>
#include <weft/traffic/stream.hpp>

namespace weft {

/// The resources of the fabric that a stream uses, under the routes that are in force.
///
/// A stream's rate is measured in the bytes that one of its connections sends, and `turn_bytes` is
/// the total of those bytes. Equal rates then share a link equally among connections.
struct Load {
  std::vector<FairShares::Use> uses{};  ///< The amount of each resource per byte of `turn_bytes`.
  /// The same for acknowledgements and credits; see ControlOverhead.
  std::vector<FairShares::Use> overheads{};
  double turn_bytes = 1;
  Lane lane = 0;
  /// The time that the stream needs on its busiest resource, without faults.
  double busy_ps = 0;
  /// The same time for the busiest resource that comes before any switch, and that resource.
  double sender_busy_ps = 0;
  FairShares::ResourceId sender = FairShares::kNoResource;
  /// The minimum time that the stream's pace, or the windows of its trees, allow.
  double min_ps = 0;

  /// The stream's first message between adapters, holding the bytes of all such messages. Unset if
  /// the stream has none.
  std::optional<Message> in_fabric{};
  std::uint16_t entropy = 0;  ///< of that first message
  std::int64_t strands = 0;   ///< the number that go between adapters
  Bytes nvlink_bytes = 0;
  std::vector<TreeId> trees{};
  /// Only for a stream of several strands. Each pair is a link that all of its strands reach by one
  /// other link, and that other link. The list is sorted.
  std::vector<std::pair<FairShares::ResourceId, FairShares::ResourceId>> feeders{};
};

/// A message or a stream that the flow level can send, with the load that its routes give it.
struct RoutedStream {
  /// The ends of each message are adapters, unless NVLink carries the message.
  Stream stream;
  /// Set only for a single message. Each connection of a stream has its own identity.
  std::optional<FlowIdentity> identity{};

  Load load{};
  std::int64_t routing = -1;  ///< How many times the routes had changed when `load` was computed.

  /// The minimum time in which the stream can be sent, however fast the links are.
  double min_ps() const { return std::max(load.min_ps, static_cast<double>(stream.min_ps)); }
  /// The time that the stream takes to send in an idle fabric.
  double idle_ps() const { return std::max(load.busy_ps, min_ps()); }
};

inline RoutedStream routed_stream_of(const Message& message, std::optional<FlowIdentity> identity) {
  return {{[message](const StrandSink& visit) { visit({message, message.bytes}); }}, identity};
}

}  // namespace weft
