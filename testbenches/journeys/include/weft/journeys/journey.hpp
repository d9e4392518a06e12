#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <weft/fabric/topology.hpp>
#include <weft/journeys/port_log.hpp>
#include <weft/link/port_counters.hpp>
#include <weft/network/flow.hpp>
#include <weft/transport/endpoint.hpp>

namespace weft {

/// One stage of a packet in one device.
struct PacketStep {
  enum class Kind : std::uint8_t {
    kFetch,     ///< from the making of the packet until its adapter has the data
    kQueue,     ///< waiting for `port`
    kWire,      ///< from its first bit leaving `port` to its last; each replay adds one
    kPipeline,  ///< from its first bit reaching `port` until it may be queued
    kWrite,     ///< from its last bit reaching `port` until its data is in memory
  };

  Picoseconds begin_ps = 0;
  Picoseconds end_ps = kNever;  ///< kNever if it has not ended
  PortRef port{};
  Kind kind = Kind::kFetch;
  Lane lane = 0;
  Picoseconds held_ps = 0;  ///< on a link of flits: the time that something else had the wire
};

/// Something that used a link of flits in the middle of a packet.
struct WireInterruption {
  PortRef port{};
  Occupant occupant;
  Picoseconds length_ps = 0;
};

/// Where, why and when a packet was dropped.
struct Drop {
  PortRef port{};
  DropCause cause = DropCause::kLinkLoss;
  Picoseconds time_ps = 0;
};

/// The history of one transmission of a packet. A device that is not Weft's own adds few steps or
/// none.
struct Journey {
  enum class Fate : std::uint8_t {
    kOnItsWay,
    kAccepted,
    kReduced,    ///< a switch's reduction engine took it
    kBeyondGap,  ///< its receiver discarded it, because an earlier packet was missing
    kDiscarded,  ///< it was a duplicate, was trimmed, or found no receive buffer
    kDropped,
  };

  PacketHeaders packet;  ///< the headers as the sender made them
  std::vector<PacketStep> steps{};
  bool is_repeat = false;
  /// The packet's index among those that its sender makes for the flow. A retransmission has the
  /// same index.
  std::int64_t number = 0;
  Fate fate = Fate::kOnItsWay;
  std::optional<Drop> drop{};  ///< its own drop, or the one that left the gap
  std::optional<PortRef> marked_at{};
  std::optional<PortRef> trimmed_at{};
  std::vector<WireInterruption> interruptions{};
};

/// A change in the state of a sending queue pair.
struct SenderChange {
  enum class State : std::uint8_t {
    kIdle,
    kAwaitsResults,
    kAwaitsReceiver,
    kThrottled,
    kPaced,
    kReady,
  };

  Picoseconds time_ps = 0;
  State state = State::kIdle;
  bool is_by_timer = false;  ///< one of the transport's timers caused the change
};

/// The packets that one end made for a flow, and the state of that end meanwhile.
struct Sending {
  struct Sample {
    Picoseconds time_ps = 0;
    SendLimits limits;
    std::int64_t packet = 0;  ///< the packet's Journey::number
  };
  struct RoundTrip {
    Picoseconds time_ps = 0;
    Picoseconds round_trip_ps = 0;
  };

  std::vector<const Journey*> packets{};  ///< in the order in which they were made
  /// The state changes of the queue pair. They may begin before the flow, and go on after it.
  std::shared_ptr<const std::vector<SenderChange>> changes{};
  std::vector<Sample> samples{};         ///< one per packet
  std::vector<RoundTrip> round_trips{};  ///< one per acknowledgement
};

/// All that was recorded about one flow. If several followed flows share a queue pair, the oldest
/// open flow gets the acknowledgements and any results of an aggregation tree.
struct FollowedFlow {
  Flow flow;
  Picoseconds appended_ps = kNever;  ///< when its request reached the adapter
  Sending requests{};                ///< from its source: a write's or a send's data
  Sending responses{};               ///< to its source: a read's data, or a tree's results
  /// The acknowledgements and other control packets that went to its source while it was open.
  std::vector<const Journey*> answers{};

  const Sending& data() const {
    return flow.message.operation == Operation::kRead ? responses : requests;
  }
  HostId data_sender() const {
    return &data() == &responses ? flow.message.destination : flow.message.source;
  }
};

}  // namespace weft
