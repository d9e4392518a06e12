#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include <weft/fabric/path_model.hpp>
#include <weft/network/flow_responder.hpp>
#include <weft/network/peer_numbers.hpp>

namespace weft {

/// Makes the work request for a message. A verified message gets its addresses later, from
/// CheckedMemory.
WorkRequest work_for(RequestId request, const Message& message);

/// The software that posts flows, for the hosts of one partition. It opens and closes queue pairs,
/// turns messages into work requests, and ends each flow when its completion arrives. It reaches
/// the other end of a flow only by sending a FlowNotice.
class FlowManager final : private QueuePairListener {
 public:
  /// Every argument that is passed by reference must outlive the manager.
  FlowManager(const FabricPlan& plan, const PathModel& paths, const PartitionHosts& hosts,
              CheckedMemory& memory, NetworkObserver& observer,
              std::function<void(FlowNotice)> send_notice);

  const Flow& post(RequestId request, Flow flow, FlowIdentity identity);

  std::int64_t unfinished_count() const { return static_cast<std::int64_t>(flows_.size()); }
  void add_unfinished_to(std::vector<Flow>& flows) const;

 private:
  /// The queue pair at the posting host, and the queue pair at the other end.
  struct QueuePairs {
    QueuePairNumber near = 0;
    QueuePairNumber far = 0;
    std::uint16_t far_entropy = 0;
  };

  struct SharedPairs {
    QueuePairs pairs;
    /// A queue pair that has failed is replaced, and this count gives it new entropy.
    std::uint32_t openings = 0;
    std::int64_t open_flows = 0;
    bool closes_when_idle = false;
  };

  struct OpenFlow {
    Flow flow;
    QueuePairs pairs;
    bool is_sent = false;
  };

  void on_sent(RequestId request, Picoseconds now) override;
  void on_completion(const Completion& completion, Picoseconds now) override;

  bool is_last_on_pair(const Message& message);
  QueuePairs pairs_for(const Message& message, FlowIdentity identity, FlowNotice& notice);
  QueuePairs connect(const Message& message, FlowIdentity identity, FlowNotice& notice);
  void predict(Flow& flow, const QueuePairs& pairs) const;
  void end_at_both_ends(RequestId request, const Flow& flow, const QueuePairs& pairs);

  const FabricPlan& plan_;
  const PathModel& paths_;
  const PartitionHosts& hosts_;
  CheckedMemory& memory_;
  NetworkObserver& observer_;
  std::function<void(FlowNotice)> send_notice_;
  PeerNumbers far_numbers_;
  std::unordered_map<RequestId, OpenFlow> flows_;
  std::map<QueuePairKey, SharedPairs> shared_pairs_;
};

}  // namespace weft
