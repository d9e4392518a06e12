#pragma once

#include <deque>
#include <memory>
#include <vector>

#include <weft/link/node_module.hpp>
#include <weft/network/fabric_partition.hpp>
#include <weft/network/network.hpp>
#include <weft/network/wiring.hpp>

namespace weft {

class EventWheel;

/// The packet-level network. It makes each device of a plan as a child module, and binds the
/// devices link by link.
class PacketNetwork final : public sc_core::sc_module,
                            public Network,
                            public ReleasedMembers<PacketNetwork> {
 public:
  /// Builds the network that the context describes. Throws InputError.
  PacketNetwork(const sc_core::sc_module_name& name, NetworkContext context);
  /// Builds the network in one partition. The wheel, the plan and the observer must outlive it.
  PacketNetwork(const sc_core::sc_module_name& name, EventWheel& wheel, const FabricPlan& plan,
                NetworkObserver& observer);
  PacketNetwork(const PacketNetwork&) = delete;
  PacketNetwork& operator=(const PacketNetwork&) = delete;
  ~PacketNetwork() override;

  const FabricPlan& plan() const { return context_.plan; }
  /// The scheduler of partition 0.
  Scheduler& scheduler() const { return context_.partitions.scheduler(0); }
  /// The device of a host or a switch.
  NodeModule& node(NodeId id) { return *devices_.at(id); }
  const NodeModule& node(NodeId id) const { return *devices_.at(id); }

  /// Puts an element into a link, with side 0 facing `end`. Call it during elaboration.
  ///
  /// The element must outlive the simulation, add no delay and have no processes. Any other element
  /// must be given in the scenario, as [element.NAME]. The element is called on the thread of the
  /// port's device. It sees frames in time order if `FabricPlan::keep_in_order` was called for both
  /// ends of the link.
  void insert(PortRef end, LinkElement& element) { wiring_.insert(end, element); }

  /// Posts a message without an identity. It gets an identity from the number of messages that were
  /// posted in this way before it.
  const Flow& post(const Message& message);

  const Flow& post(const Message& message, FlowIdentity identity) override;
  void copy_in_server(const Message& message) override {
    partition_of(message.source).nvlink.post(message);
  }
  void reserve_trees(TreeRequest request) override { aggregation_.reserve(std::move(request)); }
  void release_trees(TreeId tree) override { aggregation_.release(tree); }

  std::int64_t take_marks(const Flow& flow) override {
    return partition_of(flow.data_receiver().host).marks.take(flow);
  }

  bool is_self_contained() const override { return is_self_contained_; }
  void run_alone() override;

  std::int64_t unfinished_count() const override;
  std::vector<Flow> unfinished_flows() const override;
  bool is_quiet() const override;
  std::vector<PortRef> path_of(const Flow& flow) const override;

  Activity activity() const override;
  bool has_queued_packets() const override;
  NetworkSnapshot snapshot(Picoseconds now) const override;
  BufferSnapshot buffer_snapshot(NodeId id) const override {
    return devices_[id]->buffer_snapshot();
  }
  Bytes held_bytes(NodeId id) const override { return devices_[id]->held_bytes(); }
  LaneSnapshot lane_snapshot(PortRef end, Lane lane) const override {
    return devices_[end.node]->lane_snapshot(end.port, lane);
  }

 private:
  friend struct ReleasedMembers<PacketNetwork>;

  std::deque<FabricPartition> make_partitions();
  std::vector<std::unique_ptr<NodeModule>> make_devices();
  void add_devices_to(NetworkSnapshot& snapshot) const;
  void before_end_of_elaboration() override { wiring_.bind(devices_); }
  FabricPartition& partition_of(NodeId node) {
    return partitions_[context_.partition_map.of(node)];
  }

  NetworkContext context_;
  bool is_self_contained_ = !plan().has_processes();
  Rerouter rerouter_{plan()};
  std::int64_t unpooled_devices_ = 0;
  std::uint64_t anonymous_posts_ = 0;
  std::deque<FabricPartition> partitions_{make_partitions()};
  std::vector<std::unique_ptr<NodeModule>> devices_{make_devices()};  ///< by node
  Wiring wiring_;
  Channel<FlowNotice> notices_;
  AggregationManager aggregation_;
};

}  // namespace weft
