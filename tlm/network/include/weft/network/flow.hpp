#pragma once

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include <weft/base/random.hpp>
#include <weft/transport/work_request.hpp>

namespace weft {

/// The number of a flow.
using FlowId = std::uint64_t;

/// One end of a connection.
struct QueuePairEnd {
  HostId host = 0;
  QueuePairNumber number = 0;

  std::uint64_t key() const { return std::uint64_t{host} << 32U | number; }
};

/// A message that has been posted, and what has become of it.
struct Flow {
  enum class State : std::uint8_t { kUnfinished, kCompleted, kFailed };

  FlowId id = 0;            ///< counted from 0, in the order of posting
  Message message;          ///< with its actual start and priority
  Picoseconds best_ps = 0;  ///< the time that the flow would take alone on its path
  Picoseconds finish_ps = 0;
  State state = State::kUnfinished;
  std::uint16_t entropy = 0;  ///< of its data packets
  Timeline timeline{};        ///< set when the flow finishes

  // The rest is set only at packet level.
  RequestId request = 0;
  QueuePairNumber near_pair = 0;  ///< the queue pair at the message's source
  QueuePairNumber far_pair = 0;
  /// The flow's marked packets, and its sender's counts. They are set when the flow or the run
  /// ends, unless that end does not show them. A shared queue pair's marks go to whichever of its
  /// flows ends next.
  std::optional<std::int64_t> marks{};
  std::optional<SendTally> tally{};

  QueuePairEnd near_end() const { return {message.source, near_pair}; }
  QueuePairEnd far_end() const { return {message.destination, far_pair}; }
  /// The end that receives the data. For a read, this is the end that posted it.
  QueuePairEnd data_receiver() const {
    return message.operation == Operation::kRead ? near_end() : far_end();
  }

  Picoseconds completion_ps() const { return finish_ps - message.start_ps; }
  double slowdown() const { return ratio(completion_ps(), best_ps); }
};

/// The state's name in results.
inline const char* name_of(Flow::State state) {
  constexpr std::array kNames{"unfinished", "completed", "failed"};
  return kNames.at(static_cast<std::size_t>(state));
}

/// Returns a name such as "host3" or "multicast group 0".
inline std::string name_of_destination(HostId destination) {
  return is_multicast(destination)
             ? "multicast group " + std::to_string(destination - kFirstMulticastGroup)
             : "host" + std::to_string(destination);
}

/// The entropies of a connection's two queue pairs. They are the same at every level of detail.
struct Entropies {
  explicit Entropies(FlowIdentity identity) {
    Random random(identity, "entropy");
    near = entropy_from(random.bits());
    far = entropy_from(random.bits());
  }

  std::uint16_t near = 0;  ///< at the host that posts
  std::uint16_t far = 0;
};

/// Identifies a shared queue pair by source, destination, traffic source, priority, channel,
/// transport and mode.
using QueuePairKey =
    std::tuple<HostId, HostId, SourceId, Priority, std::uint32_t, ServiceType, DeliveryMode>;

/// The key of a message's queue pair. Flows that share a queue pair have the same key.
inline QueuePairKey queue_pair_key(const Message& message) {
  const bool is_datagram = message.transport == ServiceType::kDatagram;
  return {message.source,  is_datagram ? message.source : message.destination,
          message.group,   *message.priority,
          message.channel, message.transport,
          message.mode};
}

/// Sorts flows into the order in which they were posted.
inline void sort_by_id(std::vector<Flow>& flows) {
  std::sort(flows.begin(), flows.end(), [](const Flow& a, const Flow& b) { return a.id < b.id; });
}

}  // namespace weft
