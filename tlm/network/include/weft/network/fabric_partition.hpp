#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <weft/network/fault_driver.hpp>
#include <weft/network/flow_manager.hpp>
#include <weft/network/mark_counter.hpp>
#include <weft/network/multicast_member.hpp>
#include <weft/network/multicast_senders.hpp>
#include <weft/network/nvlink.hpp>
#include <weft/network/operand_flows.hpp>
#include <weft/sim/channel.hpp>

namespace weft {

/// Everything that the devices of one partition share: the scheduler, the pools, the faults, NVLink
/// and the hosts' software.
class FabricPartition final : private DeliveryObserver {
 public:
  /// The software of the partition's hosts, which posts messages and handles their completions.
  struct Software {
    Software(FabricPartition& partition, const std::vector<std::unique_ptr<NodeModule>>& devices,
             AggregationManager& aggregation, const std::function<void(FlowNotice)>& send_notice);

    void on_notice(FlowNotice& notice);

    PartitionHosts hosts;
    CheckedMemory memory;
    FlowManager flows;
    FlowResponder responder;
    OperandFlows operands;
    MulticastSenders multicasts;
    std::map<HostId, MulticastMember> members;
  };

  /// The context and the rerouter must outlive the partition. `paths_like` is any path model of the
  /// same plan, and is copied.
  FabricPartition(const NetworkContext& context, PartitionId id, Rerouter& rerouter,
                  const PathModel& paths_like);

  /// Makes the device of a node in this partition. Throws InputError.
  std::unique_ptr<NodeModule> make_device(NodeId node);
  /// Connects the faults and the software to the devices. Call it after all devices have been made.
  /// Throws InputError.
  void attach(const std::vector<std::unique_ptr<NodeModule>>& devices,
              AggregationManager& aggregation, Channel<FlowNotice>& notices);

  /// Makes a flow that starts now. Its number is unique only within this partition.
  Flow next_flow(const Message& message);
  /// Returns a number that no other request in the fabric has.
  RequestId next_request(HostId host);

  Scheduler& scheduler;
  PacketPool packets;
  PayloadPool payloads;
  FaultDriver faults;
  PathModel paths;
  Nvlink nvlink;
  MarkCounter marks;
  std::optional<Software> software;  ///< set by `attach`

 private:
  void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) override {
    if (packet.congestion_marked) marks.note(packet, now);
    observer_.on_delivered({packet.group, packet.payload_bytes, packet.sent_ps, arrived_ps}, now);
  }

  const NetworkContext& context_;
  PartitionId id_;
  NetworkObserver& observer_;
  std::vector<std::uint64_t> requests_posted_;  ///< by a host's place in the partition
  FlowId flows_posted_ = 0;
};

}  // namespace weft
