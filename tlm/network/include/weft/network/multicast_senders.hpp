#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include <weft/fabric/path_model.hpp>
#include <weft/network/flow_responder.hpp>

namespace weft {

/// The software that sends to multicast groups, for the hosts of one partition. It posts a message
/// as datagrams of one MTU, with one work request each. The flow completes when its last datagram
/// does.
class MulticastSenders final : private QueuePairListener {
 public:
  /// Every argument that is passed by reference must outlive this object. For each message, every
  /// other member gets a notice that is addressed to it alone. The notice's `request` is the number
  /// of the first datagram.
  MulticastSenders(const FabricPlan& plan, const PathModel& paths, const PartitionHosts& hosts,
                   CheckedMemory& memory, NetworkObserver& observer,
                   std::function<void(FlowNotice)> send_notice)
      : plan_(plan),
        paths_(paths),
        hosts_(hosts),
        memory_(memory),
        observer_(observer),
        send_notice_(std::move(send_notice)) {}

  const Flow& post(RequestId request, Flow flow, FlowIdentity identity);

  std::int64_t unfinished_count() const { return static_cast<std::int64_t>(flows_.size()); }
  void add_unfinished_to(std::vector<Flow>& flows) const;

 private:
  struct OpenFlow {
    Flow flow;
    WorkRequest whole;  ///< its id is that of the first datagram
    std::int64_t datagrams = 0;
    std::int64_t posted = 0;
    std::int64_t completed = 0;
    bool has_failed = false;
  };

  struct SendQueue {
    QueuePairOptions options;
    QueuePairNumber number = 0;
    std::int64_t outstanding = 0;
    std::deque<OpenFlow*> unposted{};
  };

  void on_sent(RequestId datagram, Picoseconds now) override;
  void on_completion(const Completion& completion, Picoseconds now) override;

  SendQueue& queue_for(const Message& message, FlowIdentity identity);
  void fill(SendQueue& queue, HostId host);
  OpenFlow& flow_with(RequestId datagram) {
    return std::prev(flows_.upper_bound(datagram))->second;
  }

  const FabricPlan& plan_;
  const PathModel& paths_;
  const PartitionHosts& hosts_;
  CheckedMemory& memory_;
  NetworkObserver& observer_;
  std::function<void(FlowNotice)> send_notice_;
  std::unordered_map<HostId, RequestId> datagrams_numbered_;
  std::map<RequestId, OpenFlow> flows_;  ///< by the number of the first datagram
  std::map<QueuePairKey, SendQueue> queues_;
};

}  // namespace weft
