#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <weft/fabric/fabric_plan.hpp>
#include <weft/fabric/idle_path.hpp>
#include <weft/hca/hca.hpp>
#include <weft/link/link_checker.hpp>
#include <weft/network/aggregation_manager.hpp>
#include <weft/network/checked_memory.hpp>
#include <weft/network/fault_driver.hpp>
#include <weft/network/flow.hpp>
#include <weft/network/nvlink.hpp>
#include <weft/switch/switch.hpp>

namespace weft {

/// A plan, built: its adapters and switches as child modules, bound link by link.
class Fabric final : public sc_core::sc_module,
                     private QueuePairListener,
                     private DeliveryObserver {
 public:
  /// The wheel, the plan and the observer must outlive the fabric.
  Fabric(const sc_core::sc_module_name& name, EventWheel& wheel, const FabricPlan& plan,
         FlowObserver& observer);
  Fabric(const Fabric&) = delete;
  Fabric& operator=(const Fabric&) = delete;
  ~Fabric() override;

  /// Starts a message now. It must have passed FabricPlan::check.
  const Flow& post(const Message& message);

  std::int64_t unfinished_count() const {
    return static_cast<std::int64_t>(flows_.size() + operands_.size());
  }
  /// In the order of posting.
  std::vector<Flow> unfinished_flows() const;

  /// Packets on cables and in switches.
  std::int64_t packets_held() const;

  /// True if no packet is held, and no host has a completion still to see.
  bool is_quiet() const;

  /// For a fabric that is alone in the simulation: see EventWheel::run_apart. Between kernel steps
  /// all devices are at the same time, but a FlowObserver may find the switches a flight behind.
  void let_switches_run_apart();

  AggregationManager& aggregator() { return *aggregator_; }
  const AggregationManager& aggregator() const { return *aggregator_; }
  Nvlink& nvlink() { return nvlink_; }
  const Nvlink& nvlink() const { return nvlink_; }
  CheckedMemory& verifier() { return verifier_; }
  const CheckedMemory& verifier() const { return verifier_; }
  std::int64_t reroutes() const { return fault_driver_.reroutes(); }
  const PayloadPool& cargo() const { return cargo_; }
  const FabricPlan& plan() const { return plan_; }
  const std::vector<std::unique_ptr<Hca>>& hosts() const { return hosts_; }
  const std::vector<std::unique_ptr<Switch>>& switches() const { return switches_; }
  const Switch& switch_at(NodeId node) const { return *switches_[node - hosts_.size()]; }

  /// The ports by which a flow's data leaves each device; where that varies, one way of several.
  std::vector<PortRef> path_of(const Flow& flow) const;

  Device& device(NodeId node) { return *devices_[node]; }
  const Device& device(NodeId node) const { return *devices_[node]; }

  /// The first few things that the link checkers have reported.
  const std::vector<std::string>& violations() const { return violations_; }

 private:
  /// A queue pair at the poster, and the one at the other end.
  struct Connection {
    QueuePairNumber near = 0;
    QueuePairNumber far = 0;
  };

  struct OpenFlow {
    Flow flow;
    Connection connection;
  };

  /// Source, destination, group, priority, channel and transport.
  using SharingKey =
      std::tuple<HostId, HostId, std::uint16_t, Priority, std::uint32_t, ServiceType>;

  void on_sent(RequestId id, Picoseconds now) override;
  void on_completion(const Completion& completion, Picoseconds now) override;
  void on_delivery(const Packet& packet, Picoseconds arrived_ps, Picoseconds now) override;

  void bind_links();
  QueuePairNumber open(HostId host, const Message& message);
  Connection connect(const Message& message);
  Connection connection_for(const Message& message);
  WorkRequest work_for(const Flow& flow, const Connection& connection);
  void finish(const Completion& completion, Picoseconds now);
  void receive(RequestId id, Picoseconds now);

  // fabric_trees.cpp
  const Flow& post_operand(Flow flow);
  void complete_operand(Flow& flow, const Completion& completion, Picoseconds now);
  void abandon_operands(TreeId tree);

  // fabric_paths.cpp
  Picoseconds best_time(const Message& message, const Connection& connection) const;
  std::vector<PortRef> path_of(const Packet& header, bool follows_routers, bool& is_certain) const;
  IdlePath idle_path(const Packet& header) const;
  void survey_inner_links();

  EventWheel& wheel_;
  const FabricPlan& plan_;
  FlowObserver& observer_;
  PacketPool packets_;
  PayloadPool cargo_;
  CheckedMemory verifier_;
  std::vector<std::unique_ptr<Hca>> hosts_;
  std::vector<std::unique_ptr<Switch>> switches_;
  std::vector<Device*> devices_;  ///< by node
  FaultDriver fault_driver_{wheel_, plan_, devices_};
  Nvlink nvlink_{wheel_, plan_.topology.servers, plan_.topology.host_count(), observer_};
  std::unique_ptr<AggregationManager> aggregator_;
  IdlePath::Hop best_inner_hop_;  ///< the fastest rate, flight and switch anywhere between switches
  bool is_uniform_ = true;        ///< all those links and all switches are alike, and stay so
  bool has_link_faults_ = false;
  std::vector<std::unique_ptr<LinkChecker>> checkers_;
  std::vector<std::string> violations_;
  std::unordered_map<FlowId, OpenFlow> flows_;
  std::map<FlowId, Flow> operands_;
  /// Messages that their receivers are to report, which may be after their senders have finished.
  std::unordered_map<FlowId, Message> awaited_;
  std::map<SharingKey, Connection> shared_connections_;
  std::vector<QueuePairNumber> datagram_sinks_;  ///< by host; 0 until one is needed
  FlowId next_flow_ = 0;
};

}  // namespace weft
