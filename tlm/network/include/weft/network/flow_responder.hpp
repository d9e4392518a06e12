#pragma once

#include <unordered_map>

#include <weft/network/checked_memory.hpp>
#include <weft/network/mailed_types.hpp>
#include <weft/network/network.hpp>
#include <weft/network/partition_hosts.hpp>

namespace weft {

/// A request from the host that posts a flow to the host at its other end. It stands for the
/// messages of a connection manager.
struct FlowNotice {
  Flow::State state = Flow::State::kUnfinished;  ///< kUnfinished means that the flow is starting
  RequestId request = 0;
  Message message{};
  /// The far queue pair to open at the flow's start, or to close at its end. It is 0 if there is
  /// none.
  QueuePairNumber far = 0;
  QueuePairNumber near = 0;
  std::uint16_t far_entropy = 0;
  MemoryLayout layout{};  ///< set if the message is verified
};

template <>
struct Members<FlowNotice> {
  template <class Value>
  static auto of(Value& notice) {
    auto& [state, request, message, far, near, far_entropy, layout] = notice;
    auto& [source, destination] = layout;
    return std::tie(state, request, message, far, near, far_entropy, source, destination);
  }
};

/// The number of the queue pair that receives all of a host's datagrams.
constexpr QueuePairNumber kDatagramSink = kNamedByPeer;

/// True if the host at a message's other end must be notified when the message has arrived.
inline bool is_awaited(const Message& message) {
  return (message.tells_receiver || message.verifies) && message.operation != Operation::kRead;
}

/// True if a message has buffers at both ends, which its notice describes.
inline bool has_layout(const Message& message) { return message.verifies && !message.is_atomic(); }

/// The options of the queue pair at one end of a message's connection. The other end is at `peer`.
QueuePairOptions options_for(const FabricPlan& plan, const Message& message, HostId peer);

/// The software at the far end of flows, for the hosts of one partition. It acts on each
/// FlowNotice, and reports the messages that arrive.
class FlowResponder final : private QueuePairListener {
 public:
  /// All the arguments must outlive the responder.
  FlowResponder(const FabricPlan& plan, const PartitionHosts& hosts, CheckedMemory& memory,
                NetworkObserver& observer)
      : plan_(plan), hosts_(hosts), memory_(memory), observer_(observer) {}

  void on_notice(FlowNotice& notice);

 private:
  void open(const FlowNotice& notice);
  void end(const FlowNotice& notice);
  void on_completion(const Completion& completion, Picoseconds now) override;

  const FabricPlan& plan_;
  const PartitionHosts& hosts_;
  CheckedMemory& memory_;
  NetworkObserver& observer_;
  /// A message may stay here after its sender has finished.
  std::unordered_map<RequestId, Message> awaited_;
};

}  // namespace weft
