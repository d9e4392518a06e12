#pragma once

#include <memory>
#include <vector>

#include <weft/link/node_module.hpp>
#include <weft/network/fault_driver.hpp>
#include <weft/network/flow_manager.hpp>
#include <weft/network/network.hpp>
#include <weft/network/nvlink.hpp>
#include <weft/network/wiring.hpp>

namespace weft {

/// The packet-level network: a plan's devices as child modules, bound link by link.
class PacketNetwork final : public sc_core::sc_module,
                            public Network,
                            private DeliveryObserver,
                            public ReleasedMembers<PacketNetwork> {
 public:
  /// The scheduler, the plan and the observer must outlive the network. Throws InputError.
  PacketNetwork(const sc_core::sc_module_name& name, Scheduler& scheduler, const FabricPlan& plan,
                NetworkObserver& observer);
  PacketNetwork(const PacketNetwork&) = delete;
  PacketNetwork& operator=(const PacketNetwork&) = delete;
  ~PacketNetwork() override { destroy_in_reverse(devices_); }

  const FabricPlan& plan() const { return plan_; }
  Scheduler& scheduler() const { return scheduler_; }
  NodeModule& node(NodeId id) { return *devices_.at(id); }
  const NodeModule& node(NodeId id) const { return *devices_.at(id); }

  /// During elaboration, puts an element into a link, with side 0 facing `end`. It must outlive the
  /// simulation, add no delay and have no processes: any other goes into the scenario, as
  /// [element.NAME].
  void insert(PortRef end, LinkElement& element) { wiring_.insert(end, element); }
  /// For something that needs all devices to run in the order of time, as RTL does.
  void keep_strict_order() { keeps_strict_order_ = true; }

  const Flow& post(const Message& message) override { return flows_.post(message); }
  void copy_in_server(const Message& message) override { nvlink_.post(message); }
  void reserve_trees(TreeRequest request) override {
    flows_.aggregation().reserve(std::move(request));
  }
  void release_trees(TreeId tree) override { flows_.aggregation().release(tree); }

  bool is_self_contained() const override { return is_self_contained_; }
  void run_alone() override;

  std::int64_t unfinished_count() const override { return flows_.unfinished_count(); }
  std::vector<Flow> unfinished_flows() const override { return flows_.unfinished_flows(); }
  bool is_quiet() const override {
    return nvlink_.is_idle() && activity().packets_held == 0 && !flows_.has_reports();
  }
  std::vector<PortRef> path_of(const Flow& flow) const override;

  Activity activity() const override;
  bool has_queued_packets() const override;
  NetworkSnapshot snapshot(Picoseconds now) const override;
  BufferSnapshot buffer_snapshot(NodeId id) const override {
    return devices_[id]->buffer_snapshot();
  }
  LaneSnapshot lane_snapshot(PortRef end, Lane lane) const override {
    return devices_[end.node]->lane_snapshot(end.port, lane);
  }

 private:
  friend struct ReleasedMembers<PacketNetwork>;

  std::vector<std::unique_ptr<NodeModule>> make_devices();
  void before_end_of_elaboration() override { wiring_.bind(devices_); }
  void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) override {
    observer_.on_delivered({packet.group, packet.payload_bytes, packet.sent_ps, arrived_ps}, now);
  }

  Scheduler& scheduler_;
  const FabricPlan& plan_;
  NetworkObserver& observer_;
  bool is_self_contained_ = true;
  bool keeps_strict_order_ = false;
  std::int64_t unpooled_devices_ = 0;
  PacketPool packets_;
  PayloadPool payloads_;
  FaultDriver faults_{scheduler_, plan_};
  std::vector<std::unique_ptr<NodeModule>> devices_{make_devices()};  ///< by node
  Wiring wiring_{scheduler_, plan_};
  PathModel paths_{plan_, faults_.routes()};
  FlowManager flows_{scheduler_, plan_, paths_, devices_, observer_};
  Nvlink nvlink_{scheduler_, plan_.topology.servers, plan_.topology.host_count(), observer_};
};

}  // namespace weft
