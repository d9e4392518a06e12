#pragma once

#include <algorithm>
#include <optional>

#include <weft/network/detail/fair_shares.hpp>
#include <weft/traffic/stream.hpp>

namespace weft {

/// What a stream takes of the fabric, under the routes that are in force. Its rate is counted in
/// bytes of one connection's turn, so that a link is shared equally among connections.
struct Load {
  std::vector<FairShares::Use> uses{};    ///< for each of those bytes
  std::vector<FairShares::Use> asides{};  ///< likewise; see Asides
  double turn_bytes = 1;
  Lane lane = 0;
  /// How long the resource that it uses most would take, without faults.
  double busy_ps = 0;
  /// The same among those that come before any switch, and which that is.
  double sender_busy_ps = 0;
  FairShares::ResourceId sender = FairShares::kNoResource;
  /// What its pace, or its trees' windows, make it take at the least.
  double least_ps = 0;

  /// Its first message between adapters, with the bytes of all. Unset if it has none.
  std::optional<Message> in_fabric{};
  std::uint16_t entropy = 0;  ///< of that one
  std::int64_t strands = 0;   ///< between adapters
  Bytes nvlink_bytes = 0;
  std::vector<TreeId> trees{};
  /// Of several strands, sorted: each link to which they all come by one other link, and that one.
  std::vector<std::pair<FairShares::ResourceId, FairShares::ResourceId>> feeders{};
};

/// A message or a stream, as the flow level moves it.
struct Cargo {
  /// Its messages are between adapters, unless NVLink carries them.
  Stream stream;
  /// Of a lone message. A stream's connections each have their own.
  std::optional<FlowIdentity> identity{};

  Load load{};
  std::int64_t routing = -1;  ///< how often the routes had changed when that was found

  /// The least time in which it can be sent, however fast the links are.
  double least_ps() const { return std::max(load.least_ps, static_cast<double>(stream.least_ps)); }
  /// What it takes to send in the idle fabric.
  double idle_ps() const { return std::max(load.busy_ps, least_ps()); }
};

inline Cargo cargo_of(const Message& message, std::optional<FlowIdentity> identity) {
  return {{[message](const StrandSink& visit) { visit({message, message.bytes}); }}, identity};
}

}  // namespace weft
